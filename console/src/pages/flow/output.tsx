import type { Message } from "../../api/types";
import type { Slot } from "../../settings/slot";
import { Button } from "../../ui/button";
import { Notice, Problem } from "../../ui/notice";
import { Records } from "../../ui/records";
import { hasCalls, type Stage } from "./stages";

function Messages({ messages }: { messages: Message[] }) {
  const cells = ({ key, headers, body, base64 }: Message) => [
    key,
    Object.entries(headers)
      .map(([name, value]) => `${name}: ${value}`)
      .join("\n"),
    base64 ? `(Base64) ${body}` : body,
  ];
  const columns = ["key", "headers", "body"].map((name) => ({ name, type: "text" }));
  return (
    <Records
      whole
      label="Messages"
      grid={{
        columns,
        records: messages.map((message) => ({ row: message.row, cells: cells(message) })),
      }}
    />
  );
}

/** What the previewed rows have become after one stage. */
export function StageOutput({ stage, fromBeginning }: { stage?: Stage; fromBeginning?: boolean }) {
  if (!stage) return null;
  const { title, grid, messages, failures, error } = stage;
  return (
    <div class="stack tight">
      <Problem error={error} />
      {grid && <Records label={`Records after ${title}`} grid={grid} />}
      {messages && !error && <Messages messages={messages} />}
      {failures?.map(({ row, reason }) => (
        <Notice key={row} tone="warn">
          Row {row + 1} would be parked. {reason}
        </Notice>
      ))}
      {fromBeginning && (
        <p class="hint">No rows are waiting, so these are the table&apos;s first.</p>
      )}
    </div>
  );
}

export function PreviewButtons(props: {
  source: Slot;
  busy: boolean;
  onAsk: (makeCalls: boolean) => void;
}) {
  const calls = hasCalls(props.source);
  return (
    <div class="row">
      <Button icon="play" busy={props.busy} onClick={() => props.onAsk(false)}>
        Preview rows
      </Button>
      {calls && <Button onClick={() => props.onAsk(true)}>Preview, making every call</Button>}
      <span class="hint">
        Real rows, through each step. Nothing is sent to a sink or marked.
        {calls && " Calls are real, and those other than GET are made only if you ask."}
      </span>
    </div>
  );
}
