import type { ComponentChildren, InputHTMLAttributes } from "preact";
import { useId } from "preact/hooks";

import { Icon } from "./icon";
import { useComplaint } from "./refusal";

export interface FieldProps {
  label: string;
  /** Text between backticks is shown as code. */
  hint?: string;
  /** Its share of a row of `.fields`. All of it by default. */
  width?: "third" | "half" | "most";
  required?: boolean;
  /** The setting that it shows, as `Slot.path` names it. */
  name?: string;
}

/** What a control shows, and how it changes that. */
export interface Bound<Value = string> {
  value: Value;
  onChange: (value: Value) => void;
}

export function Hint({ id, text }: { id?: string; text?: string }) {
  if (!text) return null;
  return (
    <p id={id} class="hint">
      {text.split("`").map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
    </p>
  );
}

interface ControlProps {
  id: string;
  required?: boolean;
  "aria-describedby": string;
  "aria-invalid": boolean;
}

/** Ties a label and a hint to the control that `children` makes. */
export function Field(
  props: FieldProps & { children: (control: ControlProps) => ComponentChildren },
) {
  const id = useId();
  const hint = `${id}-hint`;
  const complaint = useComplaint(props.name, id);
  return (
    <div class={`field ${props.width ?? ""} ${complaint ? "refused" : ""}`}>
      <label for={id}>{props.label}</label>
      {props.children({
        id,
        required: props.required,
        "aria-describedby": hint,
        "aria-invalid": !!complaint,
      })}
      <Hint id={hint} text={complaint ?? props.hint} />
    </div>
  );
}

type InputProps = Bound &
  Omit<InputHTMLAttributes<HTMLInputElement>, keyof Bound | "width"> & {
    /** Keeps the form from being sent. */
    problem?: string;
  };

export function Input({ onChange, problem = "", ...input }: InputProps) {
  return (
    <input
      ref={(element) => element?.setCustomValidity(problem)}
      autocomplete="off"
      spellcheck={false}
      onInput={(event) => onChange(event.currentTarget.value)}
      {...input}
    />
  );
}

export function TextField(props: FieldProps & InputProps) {
  const { label, hint, width, required, name, ...input } = props;
  return (
    <Field {...{ label, hint, width, required, name }}>
      {(control) => <Input {...control} {...input} />}
    </Field>
  );
}

/** A value, or a value and its text. */
export type Option = string | [string, string];

export function Select(
  props: Bound & Partial<ControlProps> & { options: Option[]; "aria-label"?: string },
) {
  const { options, onChange, ...select } = props;
  const pairs = options.map((option) => (typeof option === "string" ? [option, option] : option));
  if (!pairs.some(([value]) => value === props.value))
    pairs.unshift([props.value, props.value || "Choose…"]);
  return (
    <div class="combo">
      <select {...select} onChange={(event) => onChange(event.currentTarget.value)}>
        {pairs.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
      <Icon name="down" />
    </div>
  );
}

export function SelectField({
  options,
  value,
  onChange,
  ...field
}: FieldProps & Bound & { options: Option[] }) {
  return (
    <Field {...field}>
      {(control) => <Select {...control} {...{ options, value, onChange }} />}
    </Field>
  );
}

export function CheckField({ label, hint, value, onChange }: FieldProps & Bound<boolean>) {
  const id = useId();
  return (
    <div class="choice">
      <input
        id={id}
        type="checkbox"
        aria-describedby={hint && `${id}-hint`}
        checked={value}
        onChange={() => onChange(!value)}
      />
      <div>
        <label for={id}>{label}</label>
        <Hint id={`${id}-hint`} text={hint} />
      </div>
    </div>
  );
}

/** Each option is a value, its text and what it means. */
export function RadioField(props: Bound & { label: string; options: [string, string, string][] }) {
  const name = useId();
  return (
    <fieldset class="options">
      <legend>{props.label}</legend>
      {props.options.map(([value, text, meaning]) => (
        <label key={value} class="choice">
          <input
            type="radio"
            name={name}
            checked={value === props.value}
            onChange={() => props.onChange(value)}
          />
          <span>
            {text} <span class="hint">{meaning}</span>
          </span>
        </label>
      ))}
    </fieldset>
  );
}

export function Search({ label, ...bound }: Bound & { label: string }) {
  return (
    <div class="search">
      <Icon name="search" />
      <Input type="search" aria-label={label} placeholder={label} {...bound} />
    </div>
  );
}
