import { session } from "../../api/calls";
import { send } from "../../api/client";
import type { Session } from "../../api/types";
import { useAction } from "../../lib/action";
import { Button } from "../../ui/button";
import { Form } from "../../ui/dialog";
import { TextField } from "../../ui/field";
import { Notice, Problem } from "../../ui/notice";
import { Page, Section } from "../../ui/page";
import { RepeatedPassword, useBound } from "./fields";

export function Account(props: { version: string; onSession: (session: Session) => void }) {
  const [current, password] = [useBound(), useBound()];
  const change = useAction(async () => {
    props.onSession(await send(session.changePassword(current.value, password.value)));
    return "Your password has been changed.";
  });
  return (
    <Page title="Your account">
      <Form class="panel form" onSubmit={change.run}>
        <Section title="Password" about="Changing it ends your other sessions.">
          <TextField
            required
            label="Current password"
            type="password"
            autocomplete="current-password"
            {...current}
          />
          <RepeatedPassword label="New password" {...password} />
          <Problem error={change.error} />
          {change.result && <Notice tone="good">{change.result}</Notice>}
          <div>
            <Button submit look="primary" busy={change.busy}>
              Change password
            </Button>
          </div>
        </Section>
        <Section title="About" about={`rowcall ${props.version}`}>
          <a href="api/v1/openapi.json">The API, as an OpenAPI document</a>
          <a href="licences.txt">Licences of the console's libraries and fonts</a>
        </Section>
      </Form>
    </Page>
  );
}
