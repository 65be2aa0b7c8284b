// Controls made from the server's declarations, so that a new setting needs no change here.

import { useState } from "preact/hooks";

import type { Declaration } from "../api/types";
import { labelOf } from "../lib/words";
import { CodeField } from "../ui/code";
import {
  CheckField,
  type FieldProps,
  Hint,
  type Option,
  SelectField,
  TextField,
} from "../ui/field";
import { Collection } from "./collection";
import { fieldOf } from "./declarations";
import type { Slot } from "./slot";

export interface SettingProps {
  of: Declaration;
  slot: Slot;
}

export function Setting({ of, slot }: SettingProps) {
  const field = { label: labelOf(of.name), hint: of.help, required: of.required };
  const byDefault: Option = ["", of.default ? `Default (${of.default})` : "Default"];
  const choose = (options: Option[]) => (
    <SelectField
      {...field}
      {...slot.bound}
      width="half"
      options={of.required ? options : [byDefault, ...options]}
    />
  );
  switch (of.kind) {
    case "boolean":
      return choose(["true", "false"]);
    case "choice":
      return choose(of.choices ?? []);
    case "code":
      return <CodeField {...field} {...slot.bound} language="sql" />;
    case "names":
      return <NamesField {...field} width="half" slot={slot} />;
    case "group":
      return <OptionalGroup of={of} slot={slot} />;
    case "map":
    case "list":
    case "tree":
      return (
        <fieldset class="stack tight">
          <legend>{field.label}</legend>
          <Hint text={of.help} />
          <Collection of={of} slot={slot.pruned} />
        </fieldset>
      );
    default: {
      // A URL stays readable; the server masks the secret part of a saved one.
      const isUrl = of.name === "url";
      const hidden = of.kind === "secret" &&
        !isUrl && { type: "password", autocomplete: "new-password" };
      return (
        <TextField
          {...field}
          {...slot.bound}
          {...hidden}
          width={isUrl ? undefined : "half"}
          placeholder={of.default}
        />
      );
    }
  }
}

const namesIn = (text: string) =>
  text
    .split(",")
    .map((name) => name.trim())
    .filter(Boolean);

/** One name or several, as a text with commas. */
export function useNames(slot: Slot) {
  const [typed, setTyped] = useState("");
  const held = slot.names.join(", ");
  return {
    name: slot.path,
    value: namesIn(typed).join(", ") === held ? typed : held,
    onChange: (text: string) => {
      setTyped(text);
      slot.setNames(namesIn(text));
    },
  };
}

function NamesField({ slot, ...field }: FieldProps & { slot: Slot }) {
  return <TextField {...field} {...useNames(slot)} placeholder="One, or several with commas" />;
}

function OptionalGroup({ of, slot }: SettingProps) {
  const label = labelOf(of.name);
  return (
    <div class="stack tight">
      <CheckField
        label={label}
        hint={of.help}
        value={slot.given}
        onChange={(on) => slot.set(on ? {} : undefined)}
      />
      {slot.given && (
        <div class="fields nested" role="group" aria-label={label}>
          <Settings of={of} slot={slot} />
        </div>
      )}
    </div>
  );
}

/** The fields of a group, but for those that the page shows in its own way. */
export function Settings({ of, slot, except = [] }: SettingProps & { except?: string[] }) {
  const rivals = of.one_of ?? [];
  const fields = (of.fields ?? []).filter(({ name }) => ![...except, ...rivals].includes(name));
  return (
    <>
      {rivals.some((name) => !except.includes(name)) && <OneOf of={of} slot={slot} />}
      {fields.map((field) => (
        <Setting key={field.name} of={field} slot={slot.at(field.name)} />
      ))}
    </>
  );
}

function OneOf({ of, slot }: SettingProps) {
  const rivals = of.one_of ?? [];
  const [wanted, setWanted] = useState(
    rivals.find((name) => slot.at(name).given) ?? rivals[0] ?? "",
  );
  const choose = (name: string) => {
    slot.at(wanted).set(undefined);
    setWanted(name);
  };
  return (
    <>
      <SelectField
        label="Kind"
        width="half"
        options={rivals.map((name) => [name, labelOf(name)])}
        value={wanted}
        onChange={choose}
      />
      <Setting
        key={wanted}
        of={{ ...fieldOf(of, wanted), required: true }}
        slot={slot.at(wanted)}
      />
    </>
  );
}

/** As `Settings`, folded away. It says how many of them are set. */
export function MoreSettings(props: SettingProps & { except?: string[]; title?: string }) {
  const { title = "More settings", ...settings } = props;
  const [open, setOpen] = useState(false);
  const rest = (props.of.fields ?? []).filter(({ name }) => !props.except?.includes(name));
  const set = rest.filter(({ name }) => props.slot.at(name).given).length;
  if (rest.length === 0) return null;
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        {title} {set > 0 && <span class="badge">{set} set</span>}
      </summary>
      <div class="fields">{open && <Settings {...settings} />}</div>
    </details>
  );
}

const oftenNeeded = ["topic", "into", "tls", "sasl"];

/** A group's first and required fields, and the rest folded away. */
export function MainSettings({ of, slot }: SettingProps) {
  const fields = of.fields ?? [];
  const isMain = ({ name, required }: Declaration, index: number) =>
    required ||
    oftenNeeded.includes(name) ||
    (of.one_of?.length ? of.one_of.includes(name) : index < 3);
  const main = fields.filter(isMain);
  return (
    <>
      <Settings of={{ ...of, fields: main }} slot={slot} />
      <MoreSettings of={of} slot={slot} except={main.map(({ name }) => name)} />
    </>
  );
}
