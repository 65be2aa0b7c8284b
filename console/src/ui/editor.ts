// CodeMirror, which is loaded only when a page needs it.

import { autocompletion, completeFromList } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { sql } from "@codemirror/lang-sql";
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { lua } from "@codemirror/legacy-modes/mode/lua";
import { EditorState } from "@codemirror/state";
import { EditorView, keymap, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";

export interface EditorOptions {
  label: string;
  language: "sql" | "lua";
  value: string;
  placeholder?: string;
  /** Names to complete. */
  words?: string[];
  onChange: (value: string) => void;
}

const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.bool, tags.null], color: "var(--keyword)" },
  { tag: tags.string, color: "var(--string)" },
  { tag: tags.number, color: "var(--number)" },
  { tag: tags.comment, color: "var(--faint)" },
]);

const theme = EditorView.theme({
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "12.5px/1.6 var(--mono)", fontVariantLigatures: "none" },
  ".cm-content": { padding: "8px 4px", minHeight: "var(--height)", caretColor: "var(--ink)" },
  ".cm-placeholder": { color: "var(--faint)", opacity: "0.75" },
  ".cm-tooltip": { border: "1px solid var(--edge)", background: "var(--panel)" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": {
    background: "var(--accent-wash)",
    color: "var(--ink)",
  },
});

/** Typing over highlighted text would make the browser add an inline style, which is forbidden. */
const plainReplacing = EditorView.domEventHandlers({
  beforeinput(event, view) {
    if (event.inputType !== "insertText" || !event.data || view.state.selection.main.empty)
      return false;
    view.dispatch(view.state.replaceSelection(event.data), { userEvent: "input.type" });
    return true;
  },
});

/**
 * In a shadow root CodeMirror uses constructed style sheets, which the content security policy
 * allows; elsewhere it would add a style element. Tab is left to move the focus.
 */
export function mountEditor(host: HTMLElement, options: () => EditorOptions) {
  const { label, language, value, placeholder: example = "" } = options();
  const root = host.shadowRoot ?? host.attachShadow({ mode: "open" });
  const view = new EditorView({
    root,
    parent: root,
    doc: value,
    extensions: [
      history(),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      language === "sql" ? sql({ upperCaseKeywords: true }) : StreamLanguage.define(lua),
      EditorState.languageData.of(() => [{ autocomplete: complete }]),
      autocompletion({ icons: false, selectOnOpen: false }),
      syntaxHighlighting(colours),
      theme,
      plainReplacing,
      placeholder(example),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": label }),
      EditorView.updateListener.of((update) => {
        const text = update.docChanged ? update.state.doc.toString() : undefined;
        if (text !== undefined && text !== options().value) options().onChange(text);
      }),
    ],
  });
  function complete(...context: Parameters<ReturnType<typeof completeFromList>>) {
    return completeFromList(options().words ?? [])(...context);
  }
  return {
    /** Takes a value that was changed from outside. */
    show(text: string) {
      if (view.hasFocus || text === view.state.doc.toString()) return;
      view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: text } });
    },
    destroy: () => view.destroy(),
  };
}
