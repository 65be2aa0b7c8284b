import { useState } from "preact/hooks";

import { CopyButton } from "../../ui/button";
import { TextBlock } from "../../ui/code";
import { Report } from "../../ui/dialog";
import { type Bound, RadioField, TextField } from "../../ui/field";

export function useBound(initial = ""): Bound {
  const [value, onChange] = useState(initial);
  return { value, onChange };
}

export function NewPassword(props: Bound & { label: string; required?: boolean; hint?: string }) {
  return (
    <TextField
      type="password"
      autocomplete="new-password"
      minLength={12}
      hint="At least 12 characters."
      {...props}
    />
  );
}

/** For one's own password, where a slip would lock one out. */
export function RepeatedPassword({ label, ...password }: Bound & { label: string }) {
  const again = useBound();
  const problem = again.value === password.value ? undefined : "The two passwords differ.";
  return (
    <>
      <NewPassword required label={label} {...password} />
      <NewPassword required label="Repeat it" hint="" {...again} {...{ problem }} />
    </>
  );
}

export function RoleField(bound: Bound) {
  return (
    <RadioField
      label="Role"
      {...bound}
      options={[
        ["viewer", "Viewer", "Sees status, and no row contents."],
        ["operator", "Operator", "Also polls, switches, previews and retries."],
        ["admin", "Admin", "Also changes settings, positions and users."],
      ]}
    />
  );
}

export function ShownOnce(props: {
  title: string;
  text: string;
  note: string;
  onClose: () => void;
}) {
  return (
    <Report title={props.title} extra={<CopyButton text={props.text} />} onClose={props.onClose}>
      <p>{props.note}</p>
      <TextBlock label={props.title} text={props.text} />
    </Report>
  );
}
