import { useState } from "preact/hooks";

import { useAnswer } from "../../api/answer";
import { users as calls } from "../../api/calls";
import { send } from "../../api/client";
import type { User } from "../../api/types";
import { capital, dateAndTime } from "../../lib/words";
import { Button } from "../../ui/button";
import { Ask, useDialog } from "../../ui/dialog";
import { TextField } from "../../ui/field";
import { Loaded } from "../../ui/notice";
import { Page } from "../../ui/page";
import { actionsColumn, type Column, Table } from "../../ui/table";
import { NewPassword, RoleField, ShownOnce, useBound } from "./fields";

export const holderColumns: Column<User>[] = [
  { title: "Name", cell: ({ name }) => <strong>{name}</strong> },
  { title: "Role", cell: ({ role }) => <span class="badge">{capital(role)}</span> },
  { title: "Created", look: "roomy", cell: ({ created }) => dateAndTime(created) },
];

function UserDialog({ user, onClose }: { user?: User; onClose: () => void }) {
  const [name, role, password] = [useBound(), useBound(user?.role ?? "viewer"), useBound()];
  const call = user
    ? calls.change(user.name, { role: role.value, password: password.value || undefined })
    : calls.add(name.value, role.value, password.value);
  return (
    <Ask
      title={user ? `Change ${user.name}` : "New user"}
      verb={user ? "Save" : "Add user"}
      work={() => send(call)}
      onClose={onClose}
    >
      {!user && <TextField required label="User name" {...name} />}
      <RoleField {...role} />
      {user ? (
        <NewPassword
          label="New password"
          hint="Leave it empty to keep the password."
          {...password}
        />
      ) : (
        <NewPassword required label="Password" {...password} />
      )}
    </Ask>
  );
}

function Invitation({ onClose }: { onClose: () => void }) {
  const role = useBound("viewer");
  const [made, setMade] = useState<{ path: string; expires: string }>();
  if (made) {
    const note = `Whoever opens it chooses a name and a password. It works once, until ${dateAndTime(made.expires)}.`;
    return (
      <ShownOnce
        title="One-time link"
        text={new URL(`.${made.path}`, location.href).href}
        note={note}
        onClose={onClose}
      />
    );
  }
  return (
    <Ask
      title="Invite a user"
      verb="Make link"
      work={() => send(calls.invite(role.value))}
      onDone={setMade}
      onClose={onClose}
    >
      <RoleField {...role} />
    </Ask>
  );
}

export function Users() {
  const answer = useAnswer(calls.list);
  const { dialog, open, close } = useDialog(answer.reload);
  const remove = ({ name }: User) =>
    open(
      <Ask
        danger
        title={`Remove ${name}?`}
        verb="Remove user"
        work={() => send(calls.remove(name))}
        onClose={close}
      >
        <p>They are logged out at once. What they did stays in the audit log.</p>
      </Ask>,
    );
  const buttons = (user: User) => (
    <>
      <Button
        small
        label={`Change ${user.name}`}
        onClick={() => open(<UserDialog user={user} onClose={close} />)}
      >
        Change
      </Button>
      <Button small label={`Remove ${user.name}`} onClick={() => remove(user)}>
        Remove
      </Button>
    </>
  );
  return (
    <Page
      title="Users"
      about="Who may log in to this console."
      actions={
        <>
          <Button onClick={() => open(<Invitation onClose={close} />)}>Invite by link</Button>
          <Button look="primary" icon="plus" onClick={() => open(<UserDialog onClose={close} />)}>
            New user
          </Button>
        </>
      }
    >
      <Loaded from={answer}>
        {({ users }) => (
          <div class="panel">
            <Table
              label="Users"
              columns={[...holderColumns, actionsColumn(buttons)]}
              rows={users}
              keyOf={({ name }) => name}
            />
          </div>
        )}
      </Loaded>
      {dialog}
    </Page>
  );
}
