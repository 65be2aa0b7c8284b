import { useAnswer } from "../../api/answer";
import { audit } from "../../api/calls";
import type { AuditEntry } from "../../api/types";
import { dateAndTime } from "../../lib/words";
import { Loaded } from "../../ui/notice";
import { Page } from "../../ui/page";
import { usePages } from "../../ui/pager";
import { type Column, Table } from "../../ui/table";

const columns: Column<AuditEntry>[] = [
  {
    title: "When",
    look: "snug",
    cell: ({ time }) => <span class="faint">{dateAndTime(time)}</span>,
  },
  { title: "Who", look: "snug", cell: ({ actor }) => actor },
  { title: "Action", look: "snug", cell: ({ action }) => <span class="badge">{action}</span> },
  { title: "Subject", look: "snug", cell: ({ subject }) => subject },
  { title: "Detail", look: "wrap", cell: ({ detail }) => <span class="faint">{detail}</span> },
];

export function Audit() {
  const { cursor, pager } = usePages<string>();
  return (
    <Page title="Audit log" about="Who changed what, newest first.">
      <Loaded from={useAnswer(audit(cursor))}>
        {({ entries, next }) => (
          <div class="panel">
            <Table label="Audit log" columns={columns} rows={entries} keyOf={({ id }) => id} />
            {pager(next)}
          </div>
        )}
      </Loaded>
    </Page>
  );
}
