import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";

interface PageProps {
  title: string;
  /** The page above this one: its title and address. */
  back?: [string, string];
  badge?: ComponentChildren;
  about?: ComponentChildren;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

/** Takes the focus when it appears, as a newly loaded document would. */
export function Page({ title, back, badge, about, actions, children }: PageProps) {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    document.title = `${title} · rowcall`;
    if (document.activeElement?.closest("main")) return;
    heading.current?.focus();
    scrollTo(0, 0);
  }, [title]);
  return (
    <div class="stack">
      <header class="page-head">
        <div>
          {back && (
            <a class="crumb" href={back[1]}>
              {back[0]}
            </a>
          )}
          <div class="row">
            <h1 ref={heading} tabIndex={-1}>
              {title}
            </h1>
            {badge}
          </div>
          {about && <p class="faint">{about}</p>}
        </div>
        <div class="row">{actions}</div>
      </header>
      {children}
    </div>
  );
}

export function Panel(props: {
  title: string;
  actions?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="panel" aria-label={props.title}>
      <header class="panel-head">
        <h2>{props.title}</h2>
        {props.actions}
      </header>
      {props.children}
    </section>
  );
}

/** One number of a `<dl class="figures">`. */
export function Figure(props: {
  name: string;
  value: string;
  tone?: "warn" | "bad";
  children?: ComponentChildren;
}) {
  return (
    <div role="group" aria-label={props.name}>
      <dt>{props.name}</dt>
      <dd class={`value ${props.tone ?? ""} ${props.value.length > 18 ? "long" : ""}`}>
        {props.value}
      </dd>
      <dd class="hint">{props.children}</dd>
    </div>
  );
}

/** A part of a long form. */
export function Section(props: {
  title: string;
  about: string;
  full?: boolean;
  /** Called when the focus has left it. */
  onLeave?: () => void;
  children: ComponentChildren;
}) {
  return (
    <section
      class={`section ${props.full ? "full" : ""}`}
      onFocusOut={({ currentTarget, relatedTarget }) => {
        if (document.hasFocus() && !currentTarget.contains(relatedTarget as Node | null))
          props.onLeave?.();
      }}
    >
      <header>
        <h2>{props.title}</h2>
        <p class="hint">{props.about}</p>
      </header>
      <div class="fields">{props.children}</div>
    </section>
  );
}

export function Brand() {
  return (
    <div class="brand">
      <img src="icon.svg" alt="" width={24} height={24} />
      rowcall
    </div>
  );
}
