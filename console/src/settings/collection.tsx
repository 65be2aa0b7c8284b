import { useState } from "preact/hooks";

import { Button } from "../ui/button";
import { Input } from "../ui/field";
import { useElement } from "./declarations";
import { type SettingProps, Settings } from "./setting";
import { freeName, isBranch, type Slot } from "./slot";

/** The name of one entry of `map`. It changes on leaving the field, unless another entry has it. */
export function KeyInput({
  map,
  name,
  ...input
}: {
  map: Slot;
  name: string;
  id?: string;
  class?: string;
  "aria-label"?: string;
}) {
  const [typed, setTyped] = useState<string>();
  const taken = typed !== undefined && typed !== name && map.keys.includes(typed);
  const settle = () => {
    if (taken || typed === undefined) return;
    map.rename(name, typed);
    setTyped(undefined);
  };
  return (
    <Input
      {...input}
      required
      problem={taken ? "Another entry has this name." : undefined}
      value={typed ?? name}
      onChange={setTyped}
      onBlur={settle}
      onKeyDown={(event) => event.key === "Enter" && settle()}
    />
  );
}

/** The entries of a map, the items of a list, or a tree of both. */
export function Collection({ of, slot }: SettingProps) {
  const each = useElement(of);
  const isTree = of.kind === "tree";
  const isList = of.kind === "list" || Array.isArray(slot.value);
  const noun = isList ? "item" : isTree ? "field" : "entry";
  if (typeof slot.value === "string")
    return <Input class="mono" aria-label="Expression" {...slot.bound} />;

  const members = isList
    ? slot.items.map((item, index) => ({ name: `Item ${index + 1}`, item }))
    : slot.keys.map((name) => ({ name, item: slot.at(name) }));
  const add = (value: string | Record<string, never>) =>
    isList ? slot.insert(members.length, value) : slot.at(freeName("name", slot.keys)).set(value);

  return (
    <div class="stack tight">
      {members.map(({ name, item }, index) => (
        <div key={index} class="entry">
          {isList ? (
            <span class="faint">{name}</span>
          ) : (
            <KeyInput
              class="mono"
              aria-label={`Name of ${noun} ${index + 1}`}
              map={slot}
              name={name}
            />
          )}
          {typeof item.value === "string" ? (
            <Input
              class="mono"
              aria-label={`Value of ${name}`}
              value={item.text}
              onChange={(text) => item.set(text)}
            />
          ) : (
            <span />
          )}
          <Button
            look="quiet"
            icon="close"
            label={`Remove ${name}`}
            onClick={() => item.set(undefined)}
          />
          {typeof item.value === "object" && (
            <div class="fields nested" role="group" aria-label={name}>
              {each.kind === "group" && isBranch(item.value) ? (
                <Settings of={each} slot={item} />
              ) : (
                <Collection of={each} slot={item} />
              )}
            </div>
          )}
        </div>
      ))}
      <div class="row">
        <Button small icon="plus" onClick={() => add(each.kind === "group" ? {} : "")}>
          Add {noun}
        </Button>
        {isTree && (
          <Button small icon="plus" onClick={() => add({})}>
            Add nested record
          </Button>
        )}
      </div>
    </div>
  );
}
