import { useState } from "preact/hooks";

import { typed, useAnswer } from "../../api/answer";
import { drafts } from "../../api/calls";
import { send } from "../../api/client";
import type { Entry, SourceKind } from "../../api/types";
import { useAction } from "../../lib/action";
import { go, link } from "../../lib/router";
import { useDeclarations } from "../../settings/declarations";
import { MoreSettings } from "../../settings/setting";
import { Button } from "../../ui/button";
import { Form } from "../../ui/dialog";
import { SelectField, TextField } from "../../ui/field";
import { TestResult } from "../../ui/findings";
import { Section } from "../../ui/page";
import { Refusal } from "../../ui/refusal";
import { DatabaseFields } from "../entries/database";
import { EntryDialog } from "../entries/dialog";
import { FlowEditor } from "../flow/editor";
import { kinds } from "../kinds";
import { isPattern, type SourceDraft, useDraft } from "./draft";
import { EventsSections } from "./events";
import { QuerySection } from "./query";
import { ScheduleFields, scheduleSettings } from "./schedule";
import { SinkChoice } from "./sinks";
import { TableSections } from "./table";

const shownSettings = [
  ...Object.keys(kinds),
  ...scheduleSettings,
  "database",
  "to",
  "flow",
  "message",
];

/** The columns of the source's table or statement, which are its flow's input. */
function useInput({ source, database }: SourceDraft) {
  const table = source.at("table").at("name").text;
  const sql = source.at("table").at("select").text || source.at("query").at("poll").text;
  const facts = useAnswer(database && table ? drafts.table(database, table) : undefined, typed);
  const result = useAnswer(database && sql ? drafts.columns(database, sql) : undefined, typed);
  return { facts, result, columns: facts.data?.columns ?? result.data?.columns ?? [] };
}

export type Input = ReturnType<typeof useInput>;

export function SourceForm(props: {
  kind: SourceKind;
  entry?: Entry;
  databases: string[];
  sinks: string[];
  onSinkAdded: () => void;
}) {
  const { kind, entry, databases, sinks } = props;
  const draft = useDraft(kind, entry, databases, sinks);
  const { source } = draft;
  const input = useInput(draft);
  const declared = useDeclarations().source;
  const [addingSink, setAddingSink] = useState(false);
  const home = isPattern(source) ? ["sources"] : ["sources", draft.name];
  const check = useAction(async (saving: boolean) => {
    if (!saving) return send(drafts.test("sources", draft.current));
    await draft.save();
    go(...home);
  });
  const sendInto = (sink: string) => {
    source.at("to").setNames([...source.at("to").names, sink]);
    props.onSinkAdded();
  };

  return (
    <Refusal.Provider value={check.error}>
      <Form class="panel form" onSubmit={() => check.run(true)}>
        <Section title="Source" about="What to call it, and where its messages go.">
          <TextField
            required
            label="Name"
            placeholder={kinds[kind].example}
            readOnly={!!entry}
            {...draft.boundName}
          />
          <SinkChoice slot={source.at("to")} sinks={sinks} onNew={() => setAddingSink(true)} />
        </Section>
        <Section
          title="Connection"
          about={
            kind === "table"
              ? "Read access is enough: this source only ever reads."
              : "The login must be allowed to mark rows as done."
          }
          onLeave={draft.settle}
        >
          {databases.length > 0 && (
            <SelectField
              label="Connect to"
              options={[...databases, ["", "A new database…"]]}
              {...source.at("database").bound}
            />
          )}
          {!source.at("database").given && (
            <DatabaseFields slot={draft.newDatabase} byUrl={kind === "query"} />
          )}
        </Section>
        {kind === "table" && <TableSections draft={draft} input={input} saved={!!entry} />}
        {kind === "query" && <QuerySection draft={draft} input={input} />}
        {kind === "events" && <EventsSections draft={draft} />}
        <Section title="Polling" about="How often to look, and how much to read at a time.">
          <ScheduleFields source={source} />
          <MoreSettings
            of={declared}
            slot={source}
            except={isPattern(source) ? shownSettings : [...shownSettings, "enabled"]}
          />
        </Section>
        <Section
          full
          title="Flow"
          about="Optional. Each row passes through these steps, from left to right, and becomes a message."
        >
          <FlowEditor source={source} trial={draft.trial} columns={input.columns} />
        </Section>
        <footer class="form-foot">
          <TestResult test={check} />
          <div class="row">
            <Button icon="check" busy={check.busy} onClick={() => check.run(false)}>
              Test connection
            </Button>
            <span class="push" />
            <Button href={entry ? link(...home) : link("sources")}>Cancel</Button>
            <Button submit look="primary" busy={check.busy}>
              {entry ? "Save" : "Add source"}
            </Button>
          </div>
        </footer>
      </Form>
      {addingSink && (
        <EntryDialog section="sinks" onSaved={sendInto} onClose={() => setAddingSink(false)} />
      )}
    </Refusal.Provider>
  );
}
