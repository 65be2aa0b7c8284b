import { useState } from "preact/hooks";

import { settings } from "../../api/calls";
import { send } from "../../api/client";
import type { Branch, Entry, SourceKind, Tree } from "../../api/types";
import { useEdits } from "../../lib/unsaved";
import { freeName, type Slot, useSlot } from "../../settings/slot";
import { addressOf } from "../entries/address";

const beginnings: Record<SourceKind, Branch> = {
  table: { table: { start: "now" } },
  query: { query: {}, cron: "*/10 * * * *" },
  events: { events: { objects: { "": {} } } },
};

/** A pattern has no page of its own; each of its tables has. */
export const isPattern = (source: Slot) => source.at("table").at("pattern").given;

/** A source that is being edited, with the database that may be made along with it. */
export function useDraft(
  kind: SourceKind,
  entry: Entry | undefined,
  databases: string[],
  sinks: string[],
) {
  const [typedName, setName] = useState(entry?.name ?? "");
  const source = useSlot(
    "sources",
    entry?.settings ?? {
      ...(databases[0] && { database: databases[0] }),
      ...(sinks.length === 1 && { to: sinks }),
      ...beginnings[kind],
      enabled: "false",
    },
  );
  const newDatabase = useSlot("databases", {});
  /** The new database as it was when the focus left its fields. No login goes to a half-typed host. */
  const [settled, setSettled] = useState<Tree>();
  const edits = useEdits([typedName, source.value, newDatabase.value]);

  const name = typedName.trim() || "new source";
  const isNew = !source.at("database").given;
  const databaseName = isNew
    ? freeName(addressOf(newDatabase.at("url").text)?.database ?? name, databases)
    : source.at("database").text;
  const values = { database: databaseName, ...(source.value as Branch) };

  const trials = (database?: Tree) => {
    const draft = isNew && database ? { databases: { [databaseName]: database } } : {};
    return {
      database: { name: databaseName, draft },
      source: { name, draft: { ...draft, sources: { [name]: values } } },
    };
  };

  async function save() {
    if (isNew) await send(settings.save("databases", databaseName, newDatabase.value ?? {}, 0));
    try {
      await send(settings.save("sources", name, values, entry?.version ?? 0));
    } catch (refusal) {
      if (isNew) await send(settings.remove("databases", databaseName));
      throw refusal;
    }
    edits.saved();
  }

  const background = trials(settled);
  return {
    name,
    boundName: { value: typedName, onChange: setName },
    source,
    newDatabase,
    settle: () => setSettled(newDatabase.at("url").given ? newDatabase.value : undefined),
    /** For looking things up, once there is a database to ask. */
    database: isNew && !settled ? undefined : background.database,
    /** For requests that are made as one types. */
    trial: background.source,
    /** With the fields exactly as they are now. */
    current: trials(newDatabase.value).source,
    save,
  };
}

export type SourceDraft = ReturnType<typeof useDraft>;
