import { createContext } from "preact";
import { useContext, useEffect } from "preact/hooks";

/** Why the server refused a form. It may start with a path, as in `sources.NAME.table.start: `. */
export const Refusal = createContext<string | undefined>(undefined);

/**
 * What the refusal says of one setting, whose `name` is its path less the entry's name. The control
 * with that `id` then takes the focus.
 */
export function useComplaint(name: string | undefined, id: string): string | undefined {
  const refusal = useContext(Refusal) ?? "";
  const [section, ...keys] = name?.split(".") ?? [];
  const ending = `.${keys.join(".")}: `;
  const at = refusal.startsWith(`${section}.`) ? refusal.indexOf(ending) : -1;
  const complaint = at < 0 ? undefined : refusal.slice(at + ending.length);
  useEffect(() => {
    if (complaint) document.getElementById(id)?.focus();
  }, [complaint, id]);
  return complaint;
}
