import { useEffect, useRef, useState } from "preact/hooks";

import type { EditorOptions, mountEditor } from "./editor";
import { Hint } from "./field";
import { Problem } from "./notice";

export function CodeField(props: EditorOptions & { hint?: string; lines?: number }) {
  const host = useRef<HTMLDivElement>(null);
  const latest = useRef(props);
  latest.current = props;
  const [editor, setEditor] = useState<ReturnType<typeof mountEditor>>();
  const [error, setError] = useState<string>();

  useEffect(() => {
    import("./editor").then(
      ({ mountEditor }) =>
        host.current && setEditor(mountEditor(host.current, () => latest.current)),
      () => setError("The editor could not be loaded. Reload the page."),
    );
  }, []);
  useEffect(() => editor?.destroy, [editor]);
  useEffect(() => editor?.show(props.value), [editor, props.value]);

  const height = `${(props.lines ?? 1) * 20 + 16}px`;
  return (
    <div class="field">
      <span class="label" aria-hidden="true">
        {props.label}
      </span>
      <div ref={host} class="code-box" style={{ "--height": height, minHeight: height }} />
      <Problem error={error} />
      <Hint text={props.hint} />
    </div>
  );
}

/** Text to read or copy, which the keyboard can scroll. */
export function TextBlock({ label, text, tall }: { label: string; text: string; tall?: boolean }) {
  return (
    <pre class={`text ${tall ? "tall" : ""}`} role="group" aria-label={label} tabIndex={0}>
      {text}
    </pre>
  );
}
