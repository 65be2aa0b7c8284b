// JSON that holds rows. JSON.parse would round numbers and reorder keys that look like them.

/** A number, `true`, `false` or `null`, as it was written. */
export interface Literal {
  literal: string;
}
export type Exact = string | Literal | Exact[] | Map<string, Exact>;

const token = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]]|[^\s,:{}[\]"]+/g;

/** `json` must be valid. */
export function parseExact(json: string): Exact {
  const tokens = json.match(token) ?? [];
  let at = 0;
  const closes = (bracket: string) => tokens[at] === bracket && ++at > 0;
  const next = (): Exact => {
    const text = tokens[at++];
    if (text === undefined) throw new SyntaxError("The JSON ends too soon.");
    if (text === "[") {
      const items = [];
      while (!closes("]")) items.push(next());
      return items;
    }
    if (text === "{") {
      const members = new Map<string, Exact>();
      while (!closes("}")) members.set(next() as string, next());
      return members;
    }
    return text.startsWith('"') ? (JSON.parse(text) as string) : { literal: text };
  };
  return next();
}
