import type { ComponentChildren } from "preact";

import { useAnswer } from "../../api/answer";
import { settings } from "../../api/calls";
import { useMay } from "../../api/session";
import type { Entry, Section } from "../../api/types";
import { capital, labelOf } from "../../lib/words";
import { Slot } from "../../settings/slot";
import { OriginBadge, SettingsView } from "../../settings/view";
import { Button } from "../../ui/button";
import { Report, useDialog } from "../../ui/dialog";
import { TestResult } from "../../ui/findings";
import { Empty, Loaded } from "../../ui/notice";
import { Page } from "../../ui/page";
import { actionsColumn, type Column, Table } from "../../ui/table";
import { typeOf } from "./address";
import { EntryDialog, nouns, RemoveDialog } from "./dialog";

const looks = {
  databases: {
    icon: "database",
    about: "What sources read from. Sources on one database share its connections.",
  },
  sinks: {
    icon: "sink",
    about: "Where messages go. A row counts as done only once its sinks have accepted it.",
  },
} as const;

/** Its type, and where it is. */
function gist(section: Section, entry: Entry): [string, string] {
  const slot = new Slot(entry.settings);
  if (section === "databases")
    return [typeOf(slot.at("url").text)?.title ?? "", slot.at("url").text];
  const [kind = ""] = slot.keys;
  const places = slot.at(kind).keys.filter((key) => !["user", "password", "token"].includes(key));
  return [
    labelOf(kind),
    places
      .slice(0, 2)
      .flatMap((key) => slot.at(kind).at(key).names)
      .join(" · "),
  ];
}

function TestReport({ section, name }: { section: Section; name: string }) {
  const test = useAnswer(settings.test(section, name));
  return <Loaded from={test}>{(result) => <TestResult test={{ result }} />}</Loaded>;
}

export function EntryList({ section }: { section: "databases" | "sinks" }) {
  const answer = useAnswer(settings.list(section));
  const { dialog, open, close } = useDialog(answer.reload);
  const isAdmin = useMay()("admin");
  const edit = (entry?: Entry) =>
    open(<EntryDialog section={section} entry={entry} onClose={close} />);
  const add = isAdmin && (
    <Button look="primary" icon="plus" onClick={edit}>
      New {nouns[section]}
    </Button>
  );

  const buttons = (entry: Entry) => {
    const { name } = entry;
    const button = (verb: string, onClick: () => void) => (
      <Button small label={`${verb} ${name}`} onClick={onClick}>
        {verb}
      </Button>
    );
    const show = (verb: string, content: ComponentChildren) =>
      button(verb, () =>
        open(
          <Report title={name} onClose={close}>
            {content}
          </Report>,
        ),
      );
    return (
      <>
        {show("Test", <TestReport section={section} name={name} />)}
        {isAdmin && entry.origin === "console"
          ? [
              button("Edit", () => edit(entry)),
              button("Remove", () =>
                open(<RemoveDialog section={section} name={name} onClose={close} />),
              ),
            ]
          : show("View", <SettingsView entry={entry} />)}
      </>
    );
  };
  const columns: Column<Entry>[] = [
    { title: "Name", look: "snug", cell: ({ name }) => <strong>{name}</strong> },
    { title: "Type", look: "snug", cell: (entry) => gist(section, entry)[0] },
    {
      title: "Where",
      look: "clip roomy",
      cell: (entry) =>
        entry.problem ? (
          <span class="bad" title={entry.problem}>
            {entry.problem}
          </span>
        ) : (
          <code class="faint">{gist(section, entry)[1]}</code>
        ),
    },
    { title: "Made in", look: "snug roomy", cell: ({ origin }) => <OriginBadge origin={origin} /> },
    actionsColumn(buttons),
  ];

  return (
    <Page title={capital(section)} about={looks[section].about} actions={add}>
      <Loaded from={answer}>
        {({ entries }) => (
          <div class="panel">
            {entries.length > 0 ? (
              <Table
                label={capital(section)}
                columns={columns}
                rows={entries}
                keyOf={({ name }) => name}
              />
            ) : (
              <Empty icon={looks[section].icon} title={`No ${section} yet`}>
                An admin can add one here, or on the way while adding a source.
              </Empty>
            )}
          </div>
        )}
      </Loaded>
      {dialog}
    </Page>
  );
}
