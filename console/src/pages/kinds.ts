import type { SourceKind } from "../api/types";
import type { IconName } from "../ui/icon";

export const kinds: Record<
  SourceKind,
  { title: string; icon: IconName; about: string; needs: string; example: string }
> = {
  table: {
    title: "Database table",
    icon: "table",
    example: "Clinic outbox table",
    about:
      "Reads new rows in order from a table, such as an outbox, and remembers where it stopped.",
    needs: "Needs a column that only goes up. Read access is enough.",
  },
  query: {
    title: "SQL query",
    icon: "code",
    example: "New customers",
    about: "Runs your own statement on a schedule, and marks its rows once they are delivered.",
    needs: "Needs a flag or a status to mark, and the right to update it.",
  },
  events: {
    title: "Event table",
    icon: "bolt",
    example: "Order changes",
    about: "Sends each created, changed or deleted object whole, with its child rows.",
    needs: "Needs triggers on the tables. rowcall writes their SQL for you.",
  },
};

export const isKind = (name?: string): name is SourceKind => Object.hasOwn(kinds, name ?? "");
