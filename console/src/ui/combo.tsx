import { useState } from "preact/hooks";

import { type Bound, Field, type FieldProps, Input } from "./field";
import { Icon } from "./icon";

export interface Suggestion {
  value: string;
  note?: string;
}

const mostShown = 200;

/** A text that can be typed, or picked from suggestions. */
export function ComboField(
  props: FieldProps & Bound & { suggestions: Suggestion[]; placeholder?: string },
) {
  const { value, onChange, suggestions, placeholder, ...field } = props;
  /** What narrows the list, while it is open. */
  const [filter, setFilter] = useState<string>();
  const [active, setActive] = useState(-1);
  const matches = (text: string) => filter !== undefined && text.toLowerCase().includes(filter);
  const shown = suggestions.filter((one) => matches(one.value)).slice(0, mostShown);

  const show = (typed?: string) => {
    setFilter(typed?.toLowerCase());
    setActive(-1);
  };
  const pick = (picked: string) => {
    onChange(picked);
    show();
  };
  const press = (event: KeyboardEvent) => {
    const chosen = shown[active];
    if (event.key === "ArrowDown") {
      setFilter(filter ?? "");
      setActive(filter === undefined ? 0 : Math.min(active + 1, shown.length - 1));
    } else if (event.key === "ArrowUp") setActive(Math.max(active - 1, 0));
    else if (event.key === "Enter" && chosen) pick(chosen.value);
    else if (event.key === "Escape" && shown.length > 0) show();
    else return;
    event.preventDefault();
  };

  return (
    <Field {...field}>
      {(control) => (
        <div class="combo">
          <Input
            {...control}
            role="combobox"
            aria-autocomplete="list"
            aria-expanded={shown.length > 0}
            aria-controls={`${control.id}-list`}
            aria-activedescendant={shown[active] && `${control.id}-${active}`}
            placeholder={placeholder}
            value={value}
            onChange={(typed) => {
              onChange(typed);
              show(typed);
            }}
            onClick={() => show("")}
            onBlur={() => show()}
            onKeyDown={press}
          />
          <Icon name="down" />
          <ul id={`${control.id}-list`} role="listbox" tabIndex={-1} hidden={shown.length === 0}>
            {shown.map((one, index) => (
              <li
                key={one.value}
                id={`${control.id}-${index}`}
                role="option"
                aria-selected={index === active}
                ref={index === active ? (item) => item?.scrollIntoView({ block: "nearest" }) : null}
                onMouseDown={(event) => event.preventDefault()}
                onClick={() => pick(one.value)}
              >
                {one.value} <span class="hint">{one.note}</span>
              </li>
            ))}
          </ul>
        </div>
      )}
    </Field>
  );
}
