import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";

import { useAction } from "../lib/action";
import { Button } from "./button";
import { Problem } from "./notice";
import { Refusal } from "./refusal";

interface DialogProps {
  title: string;
  wide?: boolean;
  /** More buttons, on the left. */
  extra?: ComponentChildren;
  onClose: () => void;
  children: ComponentChildren;
}

/** Modal for as long as it is rendered. The browser keeps the focus inside, and gives it back. */
function Dialog({ title, wide, onClose, children }: DialogProps) {
  const element = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  // Escape closes it even if `onClose` has chosen to keep it.
  const reopen = () => element.current?.showModal();
  return (
    <dialog
      ref={element}
      class={wide ? "wide" : ""}
      aria-labelledby={heading}
      onCancel={onClose}
      onClose={reopen}
    >
      <div class="stack">
        <h2 id={heading}>{title}</h2>
        {children}
      </div>
    </dialog>
  );
}

/** A dialog that only shows something. */
export function Report({ extra, children, ...dialog }: DialogProps) {
  return (
    <Dialog {...dialog}>
      {children}
      <div class="row">
        {extra}
        <span class="push" />
        <Button onClick={dialog.onClose}>Close</Button>
      </div>
    </Dialog>
  );
}

interface AskProps<Result> extends DialogProps {
  /** The text of the button that does `work`. */
  verb: string;
  danger?: boolean;
  disabled?: boolean;
  work: () => Promise<Result>;
  /** In place of `onClose`, after success. */
  onDone?: (result: Result) => void;
}

/** A form in a dialog. It closes once `work` has succeeded, and otherwise says why not. */
export function Ask<Result>(props: AskProps<Result>) {
  const { verb, danger, disabled, extra, work, onDone, children, ...dialog } = props;
  const action = useAction(() => work().then(onDone ?? dialog.onClose));
  return (
    <Dialog {...dialog}>
      <Form class="stack" onSubmit={action.run}>
        <Refusal.Provider value={action.error}>{children}</Refusal.Provider>
        <Problem error={action.error} />
        <div class="row">
          {extra}
          <span class="push" />
          <Button onClick={dialog.onClose}>Cancel</Button>
          <Button
            submit
            look={danger ? "danger" : "primary"}
            busy={action.busy}
            disabled={disabled}
          >
            {verb}
          </Button>
        </div>
      </Form>
    </Dialog>
  );
}

export function Form(props: { class: string; onSubmit: () => void; children: ComponentChildren }) {
  const submit = (event: Event) => {
    event.preventDefault();
    props.onSubmit();
  };
  return (
    <form class={props.class} onSubmit={submit}>
      {props.children}
    </form>
  );
}

/** Holds a page's open dialog, which the page renders. */
export function useDialog(afterClose: () => void) {
  const [dialog, open] = useState<ComponentChildren>(null);
  const close = () => {
    open(null);
    afterClose();
  };
  return { dialog, open, close };
}
