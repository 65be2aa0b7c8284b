import { useState } from "preact/hooks";

import { typed, useAnswer } from "../../api/answer";
import { sources } from "../../api/calls";
import { send } from "../../api/client";
import type { Source } from "../../api/types";
import { Ask } from "../../ui/dialog";
import { RadioField, TextField } from "../../ui/field";
import { Notice, Problem } from "../../ui/notice";

const verbs = { repeats: "Move and repeat rows", skips: "Move and skip rows", none: "Move" };
const tones = { repeats: "warn", skips: "bad", none: "plain" } as const;

/** The move can be confirmed only once the server has said what it would do. */
export function MoveDialog({ source, onClose }: { source: Source; onClose: () => void }) {
  const [where, setWhere] = useState("value");
  const [value, setValue] = useState("");
  const target = where === "value" ? value : where;
  const trial = useAnswer(target ? sources.move(source.name, target, true) : undefined, typed);
  const effect = trial.stale ? undefined : trial.data;
  const place = (trial.data ?? source).read_up_to;
  return (
    <Ask
      title="Move the position"
      verb={verbs[effect?.effect ?? "none"]}
      danger={effect?.effect === "skips"}
      disabled={!effect}
      work={() => send(sources.move(source.name, target, false))}
      onClose={onClose}
    >
      {place !== null && (
        <p>
          It has read up to <code>{place}</code>.
        </p>
      )}
      <RadioField
        label="Go on from"
        value={where}
        onChange={setWhere}
        options={[
          ["value", "A value of the watermark", "Rows after it are read."],
          ["beginning", "The beginning", "Every row is sent again."],
          ["now", "The newest row", "What has not been read is skipped."],
        ]}
      />
      {where === "value" && (
        <TextField required label="Read after" class="mono" value={value} onChange={setValue} />
      )}
      {effect && <Notice tone={tones[effect.effect]}>{effect.summary}</Notice>}
      {trial.stale ? (
        target && <Notice tone="plain">Counting the rows…</Notice>
      ) : (
        <Problem error={trial.error} />
      )}
    </Ask>
  );
}
