import type { SourceBrief, State } from "../api/types";

/** Idle and polling share a name, since a source changes between them all the time. */
const looks: Record<State, [name: string, tone: string]> = {
  off: ["Off", ""],
  idle: ["Running", "good"],
  polling: ["Running", "good"],
  held: ["Held back", "warn"],
  retrying: ["Retrying", "warn"],
  paused: ["Paused", "bad"],
  faulty: ["Faulty", "bad"],
};

export function StateBadge({ state }: { state: State }) {
  const [name, tone] = looks[state];
  return <span class={`badge dot ${tone}`}>{name}</span>;
}

export const needsAttention = ({ state, dead_letters }: SourceBrief) =>
  dead_letters > 0 || ["warn", "bad"].includes(looks[state][1]);
