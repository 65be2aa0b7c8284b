// The pages before a login.

import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";

import { session } from "../../api/calls";
import { send } from "../../api/client";
import type { Session } from "../../api/types";
import { useAction } from "../../lib/action";
import { link } from "../../lib/router";
import { mayLeave } from "../../lib/unsaved";
import { Button } from "../../ui/button";
import { TextBlock } from "../../ui/code";
import { Ask, Form } from "../../ui/dialog";
import { TextField } from "../../ui/field";
import { Problem } from "../../ui/notice";
import { Brand } from "../../ui/page";
import { RepeatedPassword, useBound } from "./fields";

interface Props {
  onSession: (session: Session) => void;
}

export function Gate({ title, children }: { title: string; children: ComponentChildren }) {
  useEffect(() => {
    document.title = `${title} · rowcall`;
    document.querySelector("input")?.focus();
  }, [title]);
  return (
    <main class="gate stack">
      <Brand />
      <div class="panel stack">
        <h1>{title}</h1>
        {children}
      </div>
    </main>
  );
}

export function LogIn({ needsSetup, onSession }: Props & { needsSetup: boolean }) {
  const [name, password] = [useBound(), useBound()];
  const logIn = useAction(() => send(session.logIn(name.value, password.value)).then(onSession));
  return (
    <Gate title="Log in">
      {needsSetup && (
        <>
          <p class="faint">
            There is no admin yet, and no default password. This prints a one-time link that makes
            the first:
          </p>
          <TextBlock label="Command" text="rowcall user invite" />
        </>
      )}
      <Form class="stack" onSubmit={logIn.run}>
        <TextField required label="User name" autocomplete="username" {...name} />
        <TextField
          required
          label="Password"
          type="password"
          autocomplete="current-password"
          {...password}
        />
        <Problem error={logIn.error} />
        <Button submit look="primary" busy={logIn.busy}>
          Log in
        </Button>
      </Form>
    </Gate>
  );
}

/** Stands over a form that holds edits, so that they outlast the session. */
export function LogInAgain({
  name,
  onSession,
  onLeave,
}: Props & { name: string; onLeave: () => void }) {
  const password = useBound();
  return (
    <Ask
      title="Your session has ended"
      verb="Log in"
      work={() => send(session.logIn(name, password.value))}
      onDone={onSession}
      onClose={() => mayLeave() && onLeave()}
    >
      <p>Log in again as {name} to go on with your changes.</p>
      <TextField
        required
        label="Password"
        type="password"
        autocomplete="current-password"
        {...password}
      />
    </Ask>
  );
}

export function SetUp({ code, first, onSession }: Props & { code: string; first: boolean }) {
  const [name, password] = [useBound(), useBound()];
  const create = useAction(async () => {
    onSession(await send(session.setUp(code, name.value, password.value)));
    location.replace(link("sources"));
  });
  return (
    <Gate title={first ? "Create the first admin" : "Create your account"}>
      <p class="faint">Choose a name and a password. This link works only once.</p>
      <Form class="stack" onSubmit={create.run}>
        <TextField required label="User name" autocomplete="username" {...name} />
        <RepeatedPassword label="Password" {...password} />
        <Problem error={create.error} />
        <Button submit look="primary" busy={create.busy}>
          Create account
        </Button>
      </Form>
      {!first && <a href={link("sources")}>I already have an account</a>}
    </Gate>
  );
}
