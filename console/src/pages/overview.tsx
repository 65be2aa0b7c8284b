import { useState } from "preact/hooks";

import { live, useAnswer } from "../api/answer";
import { sources as calls } from "../api/calls";
import { useMay } from "../api/session";
import type { SourceBrief } from "../api/types";
import { link } from "../lib/router";
import { about, count, dateAndTime, plural, span } from "../lib/words";
import { Button, Segments } from "../ui/button";
import { Search } from "../ui/field";
import { Empty, Loaded } from "../ui/notice";
import { Figure, Page } from "../ui/page";
import { usePages } from "../ui/pager";
import { Sparkline } from "../ui/sparkline";
import { type Column, Table } from "../ui/table";
import { needsAttention, StateBadge } from "./state";

const pageSize = 50;

const filters = {
  all: () => true,
  attention: needsAttention,
  off: (source: SourceBrief) => source.state === "off",
};

const none = <span class="faint">–</span>;

function lastError({ error, held_by, last_error }: SourceBrief) {
  if (error)
    return (
      <span class="bad" title={error}>
        {error}
      </span>
    );
  if (held_by)
    return (
      <span class="warn" title={held_by}>
        Waiting for {held_by}
      </span>
    );
  if (!last_error) return none;
  const text = `${dateAndTime(last_error.at)}: ${last_error.message}`;
  return (
    <span class="faint" title={text}>
      {text}
    </span>
  );
}

const columns: Column<SourceBrief>[] = [
  {
    title: "Source",
    look: "clip",
    cell: ({ name, kind, database, to }) => (
      <>
        <a class="name" href={link("sources", name)}>
          {name}
        </a>
        <div class="hint">{kind && `${kind} · ${database} → ${to.join(", ")}`}</div>
      </>
    ),
  },
  { title: "State", look: "snug", cell: ({ state }) => <StateBadge state={state} /> },
  {
    title: "Last 5 minutes",
    look: "snug roomy",
    cell: ({ trend }) => <Sparkline values={trend} />,
  },
  {
    title: "Rows/s",
    look: "number",
    cell: ({ rows_per_second: rate, state }) =>
      rate === null || state === "off" ? none : about(rate),
  },
  {
    title: "Lag",
    look: "number roomy",
    cell: ({ lag_seconds: lag }) => (lag === null ? none : span(lag)),
  },
  {
    title: "Dead letters",
    look: "number roomy",
    cell: ({ name, dead_letters }) =>
      dead_letters > 0 ? (
        <a class="badge bad" href={link("sources", name, "dead-letters")}>
          {count(dead_letters)}
        </a>
      ) : (
        none
      ),
  },
  { title: "Last error", look: "clip problem roomy", cell: lastError },
];

function Totals({ sources }: { sources: SourceBrief[] }) {
  const sum = (of: (source: SourceBrief) => number | null) =>
    sources.reduce((total, source) => total + (of(source) ?? 0), 0);
  const troubled = sources.filter(needsAttention).length;
  const slowest = sources.reduce((worst, source) =>
    (source.lag_seconds ?? 0) > (worst.lag_seconds ?? 0) ? source : worst,
  );
  return (
    <dl class="panel figures">
      <Figure name="Switched on" value={count(sum(({ state }) => Number(state !== "off")))}>
        of {plural(sources.length, "source")}
      </Figure>
      <Figure name="Rows a second" value={about(sum((source) => source.rows_per_second))}>
        {plural(
          sum(({ totals }) => totals.accepted),
          "message",
        )}{" "}
        accepted in all
      </Figure>
      <Figure name="Greatest lag" value={span(slowest.lag_seconds ?? 0)}>
        {slowest.lag_seconds ? slowest.name : "Nothing is waiting"}
      </Figure>
      <Figure name="Need attention" value={count(troubled)} tone={troubled > 0 ? "bad" : undefined}>
        {plural(
          sum((source) => source.dead_letters),
          "dead letter",
        )}
      </Figure>
    </dl>
  );
}

function SourceList({ sources }: { sources: SourceBrief[] }) {
  const [search, setSearch] = useState("");
  const [filter, setFilter] = useState<keyof typeof filters>("all");
  const { cursor: first = 0, pager, restart } = usePages<number>();
  const words = search.toLowerCase().split(" ");
  const found = sources.filter(filters[filter]).filter(({ name, kind, database, to, error }) => {
    const text = [name, kind, database, ...to, error].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
  const last = Math.min(first + pageSize, found.length);
  return (
    <div class="panel">
      <div class="panel-head">
        <Search
          label="Search sources"
          value={search}
          onChange={(text) => {
            setSearch(text);
            restart();
          }}
        />
        <span class="push" />
        <Segments
          label="Show"
          options={[
            ["all", "All"],
            ["attention", "Need attention"],
            ["off", "Off"],
          ]}
          value={filter}
          onChange={(chosen) => {
            setFilter(chosen);
            restart();
          }}
        />
      </div>
      {found.length === 0 ? (
        <Empty icon="search" title="No source matches">
          The search looks at names, databases, sinks and errors.
        </Empty>
      ) : (
        <Table
          label="Sources"
          look="sources"
          columns={columns}
          rows={found.slice(first, last)}
          keyOf={({ name }) => name}
        />
      )}
      {pager(
        last < found.length ? last : null,
        `${count(first + 1)} to ${count(last)} of ${count(found.length)}`,
      )}
    </div>
  );
}

export function Overview() {
  const answer = useAnswer(calls.list, live);
  const mayAdd = useMay()("admin");
  const add = mayAdd && (
    <Button look="primary" icon="plus" href={link("new")}>
      New source
    </Button>
  );
  return (
    <Page title="Sources" actions={!!answer.data?.sources.length && add}>
      <Loaded from={answer}>
        {({ sources }) =>
          sources.length > 0 ? (
            <>
              <Totals sources={sources} />
              <SourceList sources={sources} />
            </>
          ) : (
            <div class="panel">
              <Empty icon="source" title="No sources yet" action={add}>
                A source watches a database and sends each new row on as a message.{" "}
                {mayAdd
                  ? "Have the database's address and a login ready."
                  : "An admin can add one."}
              </Empty>
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}
