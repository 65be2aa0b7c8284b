import { useState } from "preact/hooks";

import { useAnswer } from "../../api/answer";
import { tokens as calls } from "../../api/calls";
import { send } from "../../api/client";
import type { Token } from "../../api/types";
import { dateAndTime } from "../../lib/words";
import { Button } from "../../ui/button";
import { Ask, useDialog } from "../../ui/dialog";
import { SelectField, TextField } from "../../ui/field";
import { Empty, Loaded } from "../../ui/notice";
import { Page } from "../../ui/page";
import { actionsColumn, type Column, Table } from "../../ui/table";
import { RoleField, ShownOnce, useBound } from "./fields";
import { holderColumns } from "./users";

function TokenDialog({ onClose }: { onClose: () => void }) {
  const [name, role, life] = [useBound(), useBound("viewer"), useBound("90d")];
  const [made, setMade] = useState<{ token: string }>();
  if (made)
    return (
      <ShownOnce
        title="Your new token"
        text={made.token}
        note="Copy it now. It cannot be shown again."
        onClose={onClose}
      />
    );
  const work = () => send(calls.add(name.value, role.value, life.value || undefined));
  return (
    <Ask title="New token" verb="Create token" work={work} onDone={setMade} onClose={onClose}>
      <TextField required label="Name" placeholder="deploy" {...name} />
      <RoleField {...role} />
      <SelectField
        label="Expires"
        options={[
          ["30d", "In 30 days"],
          ["90d", "In 90 days"],
          ["365d", "In a year"],
          ["", "Never"],
        ]}
        {...life}
      />
    </Ask>
  );
}

export function Tokens() {
  const answer = useAnswer(calls.list);
  const { dialog, open, close } = useDialog(answer.reload);
  const revoke = ({ name }: Token) =>
    open(
      <Ask
        danger
        title={`Revoke ${name}?`}
        verb="Revoke token"
        work={() => send(calls.revoke(name))}
        onClose={close}
      >
        <p>Whatever uses this token is refused from now on.</p>
      </Ask>,
    );
  const columns: Column<Token>[] = [
    ...holderColumns,
    { title: "By", look: "roomy", cell: ({ created_by }) => created_by },
    { title: "Expires", cell: ({ expires }) => (expires ? dateAndTime(expires) : "Never") },
    actionsColumn((token) => (
      <Button small label={`Revoke ${token.name}`} onClick={() => revoke(token)}>
        Revoke
      </Button>
    )),
  ];
  return (
    <Page
      title="API tokens"
      about="For scripts and other programs. The API can do all that this console can."
      actions={
        <Button look="primary" icon="plus" onClick={() => open(<TokenDialog onClose={close} />)}>
          New token
        </Button>
      }
    >
      <Loaded from={answer}>
        {({ tokens }) => (
          <div class="panel">
            {tokens.length > 0 ? (
              <Table
                label="API tokens"
                columns={columns}
                rows={tokens}
                keyOf={({ name }) => name}
              />
            ) : (
              <Empty icon="key" title="No tokens yet">
                A program sends its token as <code>Authorization: Bearer</code>.
              </Empty>
            )}
          </div>
        )}
      </Loaded>
      {dialog}
    </Page>
  );
}
