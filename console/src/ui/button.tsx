import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

import { Icon, type IconName } from "./icon";

interface Props {
  look?: "primary" | "danger" | "quiet" | "link";
  small?: boolean;
  icon?: IconName;
  /** The name of a button whose text, if it has any, does not say enough. */
  label?: string;
  /** A busy button stays enabled, so that it keeps the focus. */
  busy?: boolean;
  disabled?: boolean;
  submit?: boolean;
  href?: string;
  onClick?: () => void;
  children?: ComponentChildren;
}

export function Button({ look, small, icon, label, href, children, ...button }: Props) {
  const shared = {
    class: `button ${look ?? ""} ${small ? "small" : ""}`,
    "aria-label": label,
    title: label,
    children: [icon && <Icon name={icon} />, children],
  };
  if (href) return <a href={href} {...shared} />;
  return (
    <button
      type={button.submit ? "submit" : "button"}
      aria-busy={button.busy}
      disabled={button.disabled}
      onClick={() => button.onClick?.()}
      {...shared}
    />
  );
}

export function CopyButton({ text }: { text: string }) {
  const [copied, setCopied] = useState<string>();
  const copy = () => void navigator.clipboard.writeText(text).then(() => setCopied(text));
  return (
    <Button small icon={copied === text ? "check" : "copy"} onClick={copy}>
      {copied === text ? "Copied" : "Copy"}
    </Button>
  );
}

export function Segments<Value extends string>(props: {
  label: string;
  options: [Value, string][];
  value: Value;
  onChange: (value: Value) => void;
}) {
  return (
    <div class="segments" role="group" aria-label={props.label}>
      {props.options.map(([value, text]) => (
        <button
          key={value}
          type="button"
          aria-pressed={value === props.value}
          onClick={() => props.onChange(value)}
        >
          {text}
        </button>
      ))}
    </div>
  );
}
