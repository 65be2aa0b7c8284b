import { useState } from "preact/hooks";

import { useAnswer } from "../../api/answer";
import { type Chosen, deadLetters } from "../../api/calls";
import { send } from "../../api/client";
import { useMay } from "../../api/session";
import type { DeadLetter } from "../../api/types";
import { useAction } from "../../lib/action";
import { count, dateAndTime, plural } from "../../lib/words";
import { Button } from "../../ui/button";
import { Ask, Report, useDialog } from "../../ui/dialog";
import { JsonBlock } from "../../ui/json";
import { Empty, Loaded, Notice, Problem } from "../../ui/notice";
import { Panel } from "../../ui/page";
import { usePages } from "../../ui/pager";
import { actionsColumn, type Column, Table } from "../../ui/table";
import type { TabProps } from "./page";

function Letter({ letter, onClose }: { letter: DeadLetter; onClose: () => void }) {
  return (
    <Report wide title={`Dead letter ${letter.number}`} onClose={onClose}>
      <Problem error={letter.reason} />
      <dl class="facts">
        <dt>Row</dt>
        <dd>{letter.reference}</dd>
        <dt>Parked</dt>
        <dd>{dateAndTime(letter.parked_at)}</dd>
        <dt>Rejected by</dt>
        <dd>{letter.sink ?? "No sink; it reached none"}</dd>
        <dt>Message id</dt>
        <dd class="mono">{letter.id}</dd>
      </dl>
      {letter.row ? (
        <JsonBlock label="Row" json={letter.row} />
      ) : (
        <p class="faint">The row is too large to keep. A retry reads it again.</p>
      )}
    </Report>
  );
}

function Retried({
  tried,
  parked,
  error,
}: {
  tried: number;
  parked: number;
  error: string | null;
}) {
  if (error) return <Problem error={error} />;
  return (
    <Notice tone={parked > 0 ? "warn" : "good"}>
      Retried {plural(tried, "dead letter")}: {parked > 0 ? count(parked) : "none"} parked again.
    </Notice>
  );
}

const withheld = <span class="faint">Hidden from viewers</span>;

export function DeadLetters({ source, reload }: TabProps) {
  const may = useMay();
  const { cursor, pager } = usePages<number>();
  const answer = useAnswer(deadLetters.list(source.name, cursor), { renewOn: source.dead_letters });
  const letters = answer.data?.dead_letters ?? [];
  const [ticked, setTicked] = useState<number[]>([]);
  const numbers = letters.map(({ number }) => number).filter((number) => ticked.includes(number));
  const chosen: Chosen = numbers.length > 0 ? { numbers } : { all: true };
  const which = numbers.length > 0 ? `${numbers.length} selected` : "all";

  const refresh = () => {
    reload();
    answer.reload();
  };
  const { dialog, open, close } = useDialog(refresh);
  const retry = useAction(() => send(deadLetters.retry(source.name, chosen)).finally(refresh));
  const drop = () =>
    open(
      <Ask
        danger
        title={`Drop ${plural(numbers.length || source.dead_letters, "dead letter")}?`}
        verb="Drop for good"
        work={() => send(deadLetters.drop(source.name, chosen))}
        onClose={close}
      >
        <p>These rows will never be delivered. This cannot be undone.</p>
      </Ask>,
    );
  const tick = (number: number) =>
    setTicked(
      numbers.includes(number) ? numbers.filter((one) => one !== number) : [...numbers, number],
    );

  const columns: (Column<DeadLetter> | false)[] = [
    may("operator") && {
      title: "Select",
      head: <span class="unseen">Select</span>,
      look: "snug",
      cell: ({ number }) => (
        <input
          type="checkbox"
          aria-label={`Select dead letter ${number}`}
          checked={numbers.includes(number)}
          onChange={() => tick(number)}
        />
      ),
    },
    { title: "No.", look: "snug", cell: ({ number }) => number },
    {
      title: "Parked",
      look: "snug roomy",
      cell: ({ parked_at }) => <span class="faint">{dateAndTime(parked_at)}</span>,
    },
    { title: "Row", look: "key roomy", cell: ({ reference }) => reference ?? withheld },
    { title: "Reason", look: "wrap", cell: ({ reason }) => reason ?? withheld },
    may("operator") &&
      actionsColumn((letter) => (
        <Button
          small
          label={`Inspect dead letter ${letter.number}`}
          onClick={() => open(<Letter letter={letter} onClose={close} />)}
        >
          Inspect
        </Button>
      )),
  ];
  const buttons = source.dead_letters > 0 && [
    may("operator") && (
      <Button small busy={retry.busy} onClick={retry.run}>
        Retry {which}
      </Button>
    ),
    may("admin") && (
      <Button small onClick={drop}>
        Drop {which}
      </Button>
    ),
  ];

  return (
    <>
      <Problem error={retry.error} />
      {retry.result && <Retried {...retry.result} />}
      <Loaded from={answer}>
        {({ next }) => (
          <Panel title="Dead letters" actions={buttons}>
            {letters.length > 0 ? (
              <Table
                label="Dead letters"
                columns={columns}
                rows={letters}
                keyOf={({ number }) => number}
              />
            ) : (
              <Empty icon="check" title={cursor ? "No more dead letters" : "No dead letters"}>
                A row that fails its flow, or that a sink rejects, is parked here while the rows
                around it go on.
              </Empty>
            )}
            {pager(cursor || letters.length < source.dead_letters ? next : null)}
          </Panel>
        )}
      </Loaded>
      {dialog}
    </>
  );
}
