import { useState } from "preact/hooks";

import { typed, useAnswer } from "../../api/answer";
import { drafts, type Trial } from "../../api/calls";
import type { Child, Tree } from "../../api/types";
import { fieldOf, useDeclarations, useElement } from "../../settings/declarations";
import { MoreSettings } from "../../settings/setting";
import type { Slot } from "../../settings/slot";
import { CheckField } from "../../ui/field";
import { Notice } from "../../ui/notice";

interface Props {
  database?: Trial;
  table: string;
  /** The settings that hold `children`. */
  parent: Slot;
  /** The parent's own parent, to which no way back is suggested. */
  above?: string;
}

const settingsOf = ({ table, match, single }: Child): Tree => ({
  table,
  match,
  ...(single && { single: "true" }),
});

function describe({ table, match, single }: Child): string {
  const pairs = Object.entries(match).map(([own, parents]) => `\`${own} = ${parents}\``);
  return `${single ? "One row" : "A list"} from \`${table}\`, where ${pairs.join(" and ")}`;
}

/** The children that are set, and those that foreign keys suggest, each with its own below it. */
export function Children({ database, table, parent, above }: Props) {
  const declared = useElement(fieldOf(fieldOf(useDeclarations().source, "table"), "children"));
  const { data, error } = useAnswer(
    database && table ? drafts.table(database, table, true) : undefined,
    typed,
  );
  const children = parent.at("children").pruned;
  const suggested = data?.children.filter((child) => child.table !== above) ?? [];
  const names = [...new Set([...suggested.map(({ name }) => name), ...children.keys])];
  if (names.length === 0) {
    if (error) return <Notice tone="warn">{error}</Notice>;
    return above ? null : (
      <p class="hint">
        {data
          ? "No foreign key leads to or from this table."
          : "Pick a table to see what its foreign keys suggest."}
      </p>
    );
  }
  return (
    <ul class="stack tight">
      {names.map((name) => {
        const [child, suggestion] = [children.at(name), suggested.find((one) => one.name === name)];
        return (
          <li key={name} class="stack tight">
            <CheckField
              label={name}
              hint={suggestion ? describe(suggestion) : `From \`${child.at("table").text}\``}
              value={child.given}
              onChange={(on) => child.set(on && suggestion ? settingsOf(suggestion) : undefined)}
            />
            {child.given && (
              <div class="stack tight nested twig">
                <Children
                  database={database}
                  table={child.at("table").text}
                  parent={child}
                  above={data?.name ?? table}
                />
                <MoreSettings title={`Settings of ${name}`} of={declared} slot={child} />
              </div>
            )}
          </li>
        );
      })}
    </ul>
  );
}

/** Asks the database nothing until it is opened. */
export function FoldedChildren(props: Props) {
  const [open, setOpen] = useState(props.parent.at("children").given);
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>Child rows to send with each row</summary>
      {open && <Children {...props} />}
    </details>
  );
}
