import type { ComponentChildren } from "preact";

import { Icon, type IconName } from "./icon";

export type Tone = "good" | "warn" | "bad" | "plain";

const icons = { good: "check", warn: "alert", bad: "alert", plain: "info" } as const;

export function Notice({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon name={icons[tone]} />
      <div>{children}</div>
    </div>
  );
}

export function Problem({ error }: { error?: string | null }) {
  return error ? <Notice tone="bad">{error}</Notice> : null;
}

export function Empty(props: {
  icon: IconName;
  title: string;
  action?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <div class="empty">
      <Icon name={props.icon} />
      <h2>{props.title}</h2>
      <p>{props.children}</p>
      {props.action}
    </div>
  );
}

/** Shows what has been loaded. The last answer stays in view under an error. */
export function Loaded<Data>(props: {
  from: { data?: Data; error?: string };
  children: (data: Data) => ComponentChildren;
}) {
  const { data, error } = props.from;
  return (
    <>
      <Problem error={error} />
      {data !== undefined ? props.children(data) : !error && <p class="loading">Loading…</p>}
    </>
  );
}
