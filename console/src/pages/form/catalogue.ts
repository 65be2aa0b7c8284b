import { useAnswer } from "../../api/answer";
import { drafts, type Trial } from "../../api/calls";
import type { Column } from "../../api/types";
import type { Suggestion } from "../../ui/combo";

export function useTables(database?: Trial) {
  const { data, error } = useAnswer(database && drafts.tables(database));
  return { tables: data?.tables ?? [], error };
}

export const columnSuggestions = (columns: Column[]): Suggestion[] =>
  columns.map(({ name, type }) => ({ value: name, note: type }));
