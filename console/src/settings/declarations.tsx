import { type ComponentChildren, createContext } from "preact";
import { useContext } from "preact/hooks";

import { useAnswer } from "../api/answer";
import { settings } from "../api/calls";
import type { Declaration, Declarations } from "../api/types";
import { Loaded } from "../ui/notice";

const Context = createContext<Declarations | undefined>(undefined);

export function WithDeclarations({ children }: { children: ComponentChildren }) {
  return (
    <Loaded from={useAnswer(settings.declarations)}>
      {(all) => <Context.Provider value={all}>{children}</Context.Provider>}
    </Loaded>
  );
}

export function useDeclarations(): Declarations {
  const all = useContext(Context);
  if (!all) throw new Error("This form must stand inside WithDeclarations.");
  return all;
}

export function fieldOf(group: Declaration, name: string): Declaration {
  const field = group.fields?.find((one) => one.name === name);
  if (!field) throw new Error(`The server declares no setting '${name}'.`);
  return field;
}

/** What a map or a list holds. */
export const useElement = (holder: Declaration) =>
  useDeclarations().elements[holder.each ?? -1] ?? holder;
