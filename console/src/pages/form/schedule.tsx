import { useState } from "preact/hooks";

import { typed, useAnswer } from "../../api/answer";
import { cron } from "../../api/calls";
import type { Slot } from "../../settings/slot";
import { Segments } from "../../ui/button";
import { ComboField } from "../../ui/combo";
import { TextField } from "../../ui/field";
import { Problem } from "../../ui/notice";

export const scheduleSettings = ["every", "cron", "time_zone", "rows_per_poll"];

const zones = Intl.supportedValuesOf("timeZone").map((value) => ({ value }));

const runFormat = new Intl.DateTimeFormat("en-GB", {
  weekday: "short",
  day: "numeric",
  month: "short",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  timeZoneName: "short",
});

function NextRuns({ expression, zone }: { expression: string; zone: string }) {
  const { data, error } = useAnswer(
    expression ? cron(expression, zone || "UTC") : undefined,
    typed,
  );
  if (!data) return <Problem error={error} />;
  return (
    <div class="field">
      <span class="label">Next runs</span>
      <ol class="chips" aria-label="Next runs">
        {data.runs.map((run) => (
          <li key={run}>{runFormat.format(new Date(run))}</li>
        ))}
      </ol>
    </div>
  );
}

export function ScheduleFields({ source }: { source: Slot }) {
  const [every, expression, zone] = [source.at("every"), source.at("cron"), source.at("time_zone")];
  const [mode, setMode] = useState(expression.given ? "cron" : "every");
  const choose = (next: string) => {
    for (const slot of next === "cron" ? [every] : [expression, zone]) slot.set(undefined);
    setMode(next);
  };
  return (
    <>
      <div>
        <Segments
          label="Schedule"
          options={[
            ["every", "At an interval"],
            ["cron", "By cron"],
          ]}
          value={mode}
          onChange={choose}
        />
      </div>
      {mode === "every" ? (
        <TextField
          label="Poll every"
          width="half"
          placeholder="1s"
          hint="Such as `500ms`, `30s` or `10m`."
          {...every.bound}
        />
      ) : (
        <>
          <TextField
            required
            label="Cron expression"
            width="half"
            class="mono"
            placeholder="*/10 * * * *"
            hint="Minute, hour, day, month, day of week."
            {...expression.bound}
          />
          <ComboField
            label="Time zone"
            width="half"
            placeholder="UTC"
            suggestions={zones}
            {...zone.bound}
          />
          <NextRuns expression={expression.text} zone={zone.text} />
        </>
      )}
      <TextField
        label="Rows per poll"
        width="half"
        inputMode="numeric"
        placeholder="Automatic"
        hint="The most that one poll reads."
        {...source.at("rows_per_poll").bound}
      />
    </>
  );
}
