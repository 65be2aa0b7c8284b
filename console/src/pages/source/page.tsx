import type { ComponentChildren } from "preact";

import { live, useAnswer } from "../../api/answer";
import { sources } from "../../api/calls";
import { useMay } from "../../api/session";
import type { Role, Source } from "../../api/types";
import { link } from "../../lib/router";
import { count } from "../../lib/words";
import { Loaded, Notice, Problem } from "../../ui/notice";
import { Page } from "../../ui/page";
import { kinds } from "../kinds";
import { StateBadge } from "../state";
import { Activity } from "./activity";
import { useControls } from "./controls";
import { DeadLetters } from "./letters";
import { Flow, Schemas, SourceSettings } from "./reference";

export interface TabProps {
  source: Source;
  /** To be called after changing the source. */
  reload: () => void;
}

const tabs: {
  path: string;
  title: string;
  role: Role;
  Content: (props: TabProps) => ComponentChildren;
}[] = [
  { path: "activity", title: "Activity", role: "viewer", Content: Activity },
  { path: "dead-letters", title: "Dead letters", role: "viewer", Content: DeadLetters },
  { path: "flow", title: "Flow", role: "operator", Content: Flow },
  { path: "schemas", title: "Schemas", role: "operator", Content: Schemas },
  { path: "settings", title: "Settings", role: "operator", Content: SourceSettings },
];

function outline({ kind, database, to, schedule, instance }: Source) {
  if (!kind) return "Its settings cannot be used.";
  const parts = [kinds[kind].title, `${database} → ${to.join(", ")}`, schedule];
  return [...parts, ...(instance ? [`on ${instance}`] : [])].join(" · ");
}

function Condition({
  source: { state, error, held_by, passed_writers, started },
}: {
  source: Source;
}) {
  return (
    <>
      <Problem error={error} />
      {held_by && (
        <Notice tone="warn">
          <strong>Held back by an open transaction.</strong> Later rows wait, to keep their order,
          for {held_by}.
        </Notice>
      )}
      {passed_writers && (
        <Notice tone="warn">
          <strong>No longer waiting for an open transaction.</strong> Its rows will be sent late:{" "}
          {passed_writers}.
        </Notice>
      )}
      {state === "off" && !started && (
        <Notice tone="plain">
          This source is off, and has read nothing yet. Test the connection, then switch it on.
        </Notice>
      )}
    </>
  );
}

export function SourcePage({ name, tab }: { name: string; tab?: string }) {
  const answer = useAnswer(sources.show(name), live);
  const { data: source, reload } = answer;
  const { buttons, outcome } = useControls(name, source?.state !== "off", reload);
  const may = useMay();
  const allowed = tabs.filter(({ role }) => may(role));
  const open = allowed.find(({ path }) => path === tab) ?? allowed[0];
  return (
    <Page
      title={name}
      back={["Sources", link("sources")]}
      badge={source && <StateBadge state={source.state} />}
      about={source && outline(source)}
      actions={source && may("operator") && buttons}
    >
      <Loaded from={answer}>
        {(source) => (
          <>
            {outcome(source.error)}
            <Condition source={source} />
            <nav class="tabs" aria-label="Source">
              {allowed.map(({ path, title }) => (
                <a
                  key={path}
                  href={link("sources", name, path)}
                  aria-current={path === open?.path ? "page" : undefined}
                >
                  {title}
                  {path === "dead-letters" && source.dead_letters > 0 && (
                    <span class="badge bad">{count(source.dead_letters)}</span>
                  )}
                </a>
              ))}
            </nav>
            {open && <open.Content source={source} reload={reload} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
