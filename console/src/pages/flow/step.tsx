import type { Column, Declaration, Tree } from "../../api/types";
import { Collection } from "../../settings/collection";
import { fieldOf } from "../../settings/declarations";
import { MainSettings, MoreSettings } from "../../settings/setting";
import type { Slot } from "../../settings/slot";
import { CodeField } from "../../ui/code";
import { Hint } from "../../ui/field";
import { kindOf } from "./stages";

const luaWords =
  "and break do else elseif end false for function goto if in local nil not or repeat return then true until while".split(
    " ",
  );

const reference = (field: string) =>
  /^[a-z_]\w*$/i.test(field) && !luaWords.includes(field)
    ? `row.${field}`
    : `row[${JSON.stringify(field)}]`;

/** A new step. Those that can, start by passing every record on as it is. */
export function newStep(kind: string, fields: Column[]): Tree {
  const bodies: Record<string, Tree> = {
    filter: "true",
    script: "return row",
    map: Object.fromEntries(fields.map(({ name }) => [name, reference(name)])),
  };
  return { [kind]: bodies[kind] ?? {} };
}

export function StepFields({
  of,
  slot,
  fields,
}: {
  of: Declaration;
  slot: Slot;
  fields: Column[];
}) {
  const kind = kindOf(slot);
  const declared = fieldOf(of, kind);
  const body = slot.at(kind);
  return (
    <div class="fields">
      {declared.kind === "code" ? (
        <CodeField
          label={kind === "filter" ? "Keep records where" : "Script"}
          hint={declared.help}
          language="lua"
          lines={kind === "filter" ? 1 : 6}
          words={fields.map(({ name }) => name)}
          value={body.text}
          onChange={(text) => body.set(text)}
        />
      ) : (
        <>
          <Hint text={declared.help} />
          {declared.kind === "tree" ? (
            <Collection of={declared} slot={body} />
          ) : (
            <MainSettings of={declared} slot={body} />
          )}
        </>
      )}
      <MoreSettings title="Limits" of={of} slot={slot} except={of.one_of} />
    </div>
  );
}
