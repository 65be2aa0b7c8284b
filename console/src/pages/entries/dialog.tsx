import { useState } from "preact/hooks";

import { drafts, settings } from "../../api/calls";
import { send } from "../../api/client";
import type { Entry, Section } from "../../api/types";
import { useAction } from "../../lib/action";
import { useEdits } from "../../lib/unsaved";
import { WithDeclarations } from "../../settings/declarations";
import { useSlot } from "../../settings/slot";
import { Button } from "../../ui/button";
import { Ask } from "../../ui/dialog";
import { TextField } from "../../ui/field";
import { TestResult } from "../../ui/findings";
import { DatabaseFields } from "./database";
import { SinkFields } from "./sink";

export const nouns = { databases: "database", sinks: "sink", sources: "source" };

/** Adds or changes a database or a sink. */
export function EntryDialog(props: {
  section: "databases" | "sinks";
  entry?: Entry;
  onSaved?: (name: string) => void;
  onClose: () => void;
}) {
  const { section, entry, onClose } = props;
  const noun = nouns[section];
  const [typed, setName] = useState("");
  const name = entry?.name ?? typed.trim();
  const slot = useSlot(section, entry?.settings ?? {});
  const values = slot.value ?? {};
  const edits = useEdits([typed, values]);
  const test = useAction(() => {
    const tried = name || `new ${noun}`;
    return send(drafts.test(section, { name: tried, draft: { [section]: { [tried]: values } } }));
  });
  const save = async () => {
    await send(settings.save(section, name, values, entry?.version ?? 0));
    props.onSaved?.(name);
  };
  return (
    <Ask
      wide
      title={entry ? `Edit ${name}` : `New ${noun}`}
      verb={entry ? "Save" : `Add ${noun}`}
      extra={
        <Button busy={test.busy} onClick={test.run}>
          Test connection
        </Button>
      }
      work={save}
      onDone={onClose}
      onClose={() => edits.mayClose() && onClose()}
    >
      <div class="fields">
        {!entry && <TextField required label="Name" value={typed} onChange={setName} />}
        <WithDeclarations>
          {section === "sinks" ? <SinkFields slot={slot} /> : <DatabaseFields slot={slot} />}
        </WithDeclarations>
      </div>
      <TestResult test={test} />
    </Ask>
  );
}

export function RemoveDialog(props: {
  section: Section;
  name: string;
  onDone?: () => void;
  onClose: () => void;
}) {
  const { section, name, ...ends } = props;
  return (
    <Ask
      danger
      title={`Remove ${name}?`}
      verb={`Remove ${nouns[section]}`}
      work={() => send(settings.remove(section, name))}
      {...ends}
    >
      <p>
        {section === "sources"
          ? "It stops at once, and its position is forgotten. Retry or drop any dead letters first."
          : "Its settings and secrets are forgotten. This is refused while a source uses it."}
      </p>
    </Ask>
  );
}
