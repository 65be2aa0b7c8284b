import { useEffect, useRef, useState } from "preact/hooks";

import type { TableName } from "../../api/types";
import { fieldOf, useDeclarations } from "../../settings/declarations";
import { MoreSettings, Setting, useNames } from "../../settings/setting";
import { isBranch, type Slot } from "../../settings/slot";
import { Segments } from "../../ui/button";
import { CodeField } from "../../ui/code";
import { ComboField } from "../../ui/combo";
import { RadioField, TextField } from "../../ui/field";
import { Notice, Problem } from "../../ui/notice";
import { Section } from "../../ui/page";
import { columnSuggestions, useTables } from "./catalogue";
import { FoldedChildren } from "./children";
import type { SourceDraft } from "./draft";
import type { Input } from "./form";

/** One setting, `schema.table`, as two fields. */
function TablePicker({ slot, tables }: { slot: Slot; tables: TableName[] }) {
  const [typed, setTyped] = useState(() => {
    const [, schema = "", table = ""] = /^(?:([^".]+)\.)?(.*)$/s.exec(slot.text) ?? [];
    return { schema, table };
  });
  const schemas = [...new Set(tables.flatMap(({ schema }) => schema ?? []))];
  const inSchema = tables.filter(({ schema }) => !typed.schema || schema === typed.schema);
  const change = ({ schema, table }: typeof typed) => {
    const [only, rival] = tables.filter(
      (one) => one.table === table && (!schema || one.schema === schema),
    );
    const known = rival ? undefined : only;
    setTyped({ schema, table });
    slot.bound.onChange(known?.name ?? (schema && table ? `${schema}.${table}` : table));
  };
  return (
    <>
      <ComboField
        label="Schema"
        width="half"
        placeholder={schemas.length === 1 ? schemas[0] : ""}
        suggestions={schemas.map((value) => ({ value }))}
        value={typed.schema}
        onChange={(schema) => change({ ...typed, schema })}
      />
      <ComboField
        required
        label="Table"
        width="half"
        suggestions={[...new Set(inSchema.map(({ table }) => table))].map((value) => ({ value }))}
        value={typed.table}
        onChange={(table) => change({ ...typed, table })}
      />
    </>
  );
}

function Start({ slot, saved }: { slot: Slot; saved: boolean }) {
  const after = useNames(slot.at("after"));
  return (
    <Section
      title="Starting point"
      about={
        saved
          ? "Once a source has started, only Move position changes where it reads."
          : "It is fixed at the moment that the source is switched on."
      }
    >
      <RadioField
        label="Start from"
        value={isBranch(slot.value) ? "after" : slot.text}
        onChange={(start) => slot.set(start === "after" ? {} : start)}
        options={[
          [
            "now",
            "Rows added after it is switched on (recommended)",
            "Rows already in the table are not read.",
          ],
          ["beginning", "Every row already in the table", "Everything is read, oldest first."],
          [
            "after",
            "Rows after a value of the watermark",
            "To go on where another reader stopped.",
          ],
        ]}
      />
      {isBranch(slot.value) && (
        <TextField required label="Start after" width="half" class="mono" {...after} />
      )}
    </Section>
  );
}

/** Fills in the likely watermark of each table that is picked, until a person has given one. */
function useLikelyWatermark(slot: Slot, likely?: string | null) {
  const offered = useRef<string>();
  useEffect(() => {
    if (!likely || likely === offered.current) return;
    if (!slot.given || slot.text === offered.current) slot.set(likely);
    offered.current = likely;
  });
}

export function TableSections({
  draft,
  input,
  saved,
}: {
  draft: SourceDraft;
  input: Input;
  saved: boolean;
}) {
  const slot = draft.source.at("table");
  const declared = fieldOf(useDeclarations().source, "table");
  const { tables, error } = useTables(draft.database);
  const [mode, setMode] = useState(declared.one_of?.find((key) => slot.at(key).given) ?? "name");
  const columns = columnSuggestions(input.columns);
  const watermark = useNames(slot.at("watermark"));
  useLikelyWatermark(slot.at("watermark"), input.facts.data?.likely_watermark);
  const choose = (next: string) => {
    if (next === mode) return;
    for (const key of [mode, "exclude", "find_every"]) slot.at(key).set(undefined);
    setMode(next);
  };
  const trouble = input.facts.error ?? input.result.error;
  return (
    <>
      <Section title="Table" about="Pick from the live catalogue, or type the names.">
        <Problem error={error} />
        <div>
          <Segments
            label="Read"
            options={[
              ["name", "A table or view"],
              ["select", "My own SELECT"],
              ["pattern", "Every table that matches"],
            ]}
            value={mode}
            onChange={choose}
          />
        </div>
        {mode === "name" && <TablePicker slot={slot.at("name")} tables={tables} />}
        {mode === "pattern" && (
          <>
            <Setting
              of={{ ...fieldOf(declared, "pattern"), required: true }}
              slot={slot.at("pattern")}
            />
            <Setting of={fieldOf(declared, "exclude")} slot={slot.at("exclude")} />
          </>
        )}
        {mode === "select" && (
          <CodeField
            label="SELECT"
            language="sql"
            lines={3}
            hint={fieldOf(declared, "select").help}
            {...slot.at("select").bound}
          />
        )}
        <ComboField
          required
          label="Watermark column"
          width="half"
          hint="A column that only goes up, such as an id sequence."
          suggestions={columns}
          {...watermark}
        />
        <ComboField
          label="Message column"
          width="half"
          placeholder="Optional"
          hint="If you leave it empty, each row is sent as JSON."
          suggestions={columns}
          {...draft.source.at("message").pruned.at("column").bound}
        />
        {!error && trouble && <Notice tone="warn">{trouble}</Notice>}
        {mode === "name" && (
          <FoldedChildren database={draft.database} table={slot.at("name").text} parent={slot} />
        )}
        <MoreSettings
          title="More table settings"
          of={declared}
          slot={slot}
          except={[
            "name",
            "select",
            "pattern",
            "exclude",
            "watermark",
            "start",
            ...(mode === "pattern" ? [] : ["find_every"]),
          ]}
        />
      </Section>
      <Start slot={slot.at("start")} saved={saved} />
    </>
  );
}
