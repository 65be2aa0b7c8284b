import { useAnswer } from "../../api/answer";
import { settings } from "../../api/calls";
import type { Entry, SourceKind } from "../../api/types";
import { link } from "../../lib/router";
import { WithDeclarations } from "../../settings/declarations";
import { Slot } from "../../settings/slot";
import { SettingsView } from "../../settings/view";
import { Loaded } from "../../ui/notice";
import { Page } from "../../ui/page";
import { isKind, kinds } from "../kinds";
import { isPattern } from "./draft";
import { SourceForm } from "./form";

function LoadedForm(props: { kind: SourceKind; entry?: Entry }) {
  const [databases, sinks] = [
    useAnswer(settings.list("databases")),
    useAnswer(settings.list("sinks")),
  ];
  const names = ({ entries }: { entries: Entry[] }) => entries.map(({ name }) => name);
  const data = databases.data &&
    sinks.data && { databases: names(databases.data), sinks: names(sinks.data) };
  return (
    <WithDeclarations>
      <Loaded from={{ data, error: databases.error ?? sinks.error }}>
        {(known) => <SourceForm {...props} {...known} onSinkAdded={sinks.reload} />}
      </Loaded>
    </WithDeclarations>
  );
}

export function NewSource({ kind }: { kind: SourceKind }) {
  const { title, about } = kinds[kind];
  return (
    <Page
      title={`New ${title.replace(/^[A-Z](?=[a-z])/, (first) => first.toLowerCase())} source`}
      about={about}
      back={["New source", link("new")]}
    >
      <LoadedForm kind={kind} />
    </Page>
  );
}

export function EditSource({ name }: { name: string }) {
  const answer = useAnswer(settings.show("sources", name));
  const hasPage = !isPattern(new Slot(answer.data?.settings));
  return (
    <Page
      title={`Edit ${name}`}
      back={hasPage ? [name, link("sources", name)] : ["Sources", link("sources")]}
    >
      <Loaded from={answer}>
        {(entry) => {
          const kind = Object.keys(entry.settings).find(isKind);
          return kind && entry.origin === "console" ? (
            <LoadedForm kind={kind} entry={entry} />
          ) : (
            <SettingsView entry={entry} />
          );
        }}
      </Loaded>
    </Page>
  );
}
