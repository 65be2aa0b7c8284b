import type { ComponentChildren } from "preact";

import { type Exact, parseExact } from "../lib/exact";

function Scalar({ value }: { value: Exact }) {
  if (value instanceof Map) return <>{"{}"}</>;
  if (Array.isArray(value)) return <>[]</>;
  const text = typeof value === "string" ? JSON.stringify(value) : value.literal;
  if (text === "null") return <span class="faint">null</span>;
  const kind = text.startsWith('"') ? "string" : /^[tf]/.test(text) ? "word" : "number";
  return <span class={`json-${kind}`}>{text}</span>;
}

function indented(value: Exact, margin: string): ComponentChildren {
  const members = value instanceof Map || Array.isArray(value) ? [...value.entries()] : [];
  if (members.length === 0) return <Scalar value={value} />;
  const [open, close] = value instanceof Map ? "{}" : "[]";
  const lines = members.map(([key, item], index) => [
    `${index > 0 ? "," : ""}\n${margin}  `,
    typeof key === "string" && <span class="json-key">{JSON.stringify(key)}: </span>,
    indented(item, `${margin}  `),
  ]);
  return [open, lines, `\n${margin}`, close];
}

export function JsonBlock({ label, json }: { label: string; json: string }) {
  return (
    <pre class="text" role="group" aria-label={label} tabIndex={0}>
      {indented(parseExact(json), "")}
    </pre>
  );
}
