// A flow as a row of stages: the input, each step, and the message.

import type { Failure, Grid, Preview } from "../../api/types";
import { labelOf, plural } from "../../lib/words";
import type { Slot } from "../../settings/slot";
import { Icon, type IconName } from "../../ui/icon";

export const stepIcons: Record<string, IconName> = {
  filter: "filter",
  map: "map",
  script: "code",
  lookup: "search",
  call: "call",
  flatten: "flatten",
};

export const kindOf = (step: Slot) =>
  step.keys.find((key) => key in stepIcons) ?? step.keys[0] ?? "";

export const hasCalls = (source: Slot) =>
  source.at("flow").items.some((step) => kindOf(step) === "call");

export interface Stage {
  title: string;
  icon: IconName;
  gist: string;
  /** The rest are from a preview. */
  grid?: Grid | null;
  messages?: Preview["messages"];
  failures?: Failure[];
  error?: string | null;
}

function gistOf(kind: string, body: Slot): string {
  if (kind === "map") return plural(body.keys.length, "field");
  return body.text || body.at(body.keys[0] ?? "").text || "Not set up";
}

export function stagesOf(source: Slot, preview?: Preview): Stage[] {
  const message = source.at("message");
  const steps = source.at("flow").items.map((step, index): Stage => {
    const kind = kindOf(step);
    const result = preview?.steps[index]?.kind === kind ? preview.steps[index] : undefined;
    return {
      title: labelOf(kind),
      icon: stepIcons[kind] ?? "code",
      gist: gistOf(kind, step.at(kind)),
      grid: result?.output,
      failures: result?.failures,
      error: result?.error,
    };
  });
  return [
    { title: "Input", icon: "database", gist: "Rows as polled", grid: preview?.input },
    ...steps,
    {
      title: "Message",
      icon: "sink",
      gist: message.at("column").text || message.at("format").text || "json",
      messages: preview?.messages,
      failures: preview?.failures,
      error: preview?.error,
    },
  ];
}

function Count({ stage: { grid, messages, failures, error } }: { stage: Stage }) {
  if (error) return <span class="bad">Fails</span>;
  const made = messages
    ? plural(messages.length, "message")
    : grid && plural(grid.records.length, "record");
  if (!made) return null;
  return failures?.length ? (
    <span class="warn">
      {made}, {failures.length} parked
    </span>
  ) : (
    <span class="good">{made}</span>
  );
}

export function StageRow(props: {
  stages: Stage[];
  chosen: number;
  onChoose: (index: number) => void;
}) {
  return (
    <ol class="steps" aria-label="Steps">
      {props.stages.map((stage, index) => (
        <li key={index}>
          <button
            type="button"
            class="step"
            aria-pressed={index === props.chosen}
            onClick={() => props.onChoose(index)}
          >
            <Icon name={stage.icon} />
            <strong>{stage.title}</strong>
            <span class="faint">{stage.gist}</span>
            <Count stage={stage} />
          </button>
        </li>
      ))}
    </ol>
  );
}
