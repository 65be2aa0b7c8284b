import type { ComponentChildren } from "preact";

import { useMay } from "./api/session";
import type { Role, Session } from "./api/types";
import { link } from "./lib/router";
import { Account } from "./pages/access/account";
import { Audit } from "./pages/access/audit";
import { Tokens } from "./pages/access/tokens";
import { Users } from "./pages/access/users";
import { EntryList } from "./pages/entries/list";
import { Export } from "./pages/export";
import { KindChoice } from "./pages/form/kinds";
import { EditSource, NewSource } from "./pages/form/pages";
import { isKind } from "./pages/kinds";
import { Overview } from "./pages/overview";
import { SourcePage } from "./pages/source/page";
import { Button } from "./ui/button";
import type { IconName } from "./ui/icon";
import { Empty } from "./ui/notice";
import { Page } from "./ui/page";

export const sections: {
  path: string;
  title: string;
  icon: IconName;
  role: Role;
  page: ComponentChildren;
}[] = [
  { path: "sources", title: "Sources", icon: "source", role: "viewer", page: <Overview /> },
  {
    path: "databases",
    title: "Databases",
    icon: "database",
    role: "operator",
    page: <EntryList key="databases" section="databases" />,
  },
  {
    path: "sinks",
    title: "Sinks",
    icon: "sink",
    role: "operator",
    page: <EntryList key="sinks" section="sinks" />,
  },
  { path: "export", title: "Export", icon: "download", role: "admin", page: <Export /> },
  { path: "audit", title: "Audit log", icon: "audit", role: "admin", page: <Audit /> },
  { path: "users", title: "Users", icon: "users", role: "admin", page: <Users /> },
  { path: "tokens", title: "API tokens", icon: "key", role: "admin", page: <Tokens /> },
];

function DeadEnd({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <Page title={title}>
      <div class="panel">
        <Empty
          icon="info"
          title="There is nothing to show here"
          action={<Button href={link("sources")}>Go to Sources</Button>}
        >
          {children}
        </Empty>
      </div>
    </Page>
  );
}

export function Routes(props: {
  route: string[];
  session: Session;
  onSession: (session: Session) => void;
}) {
  const may = useMay();
  const [path = "sources", name, tab] = props.route;
  const guarded = (role: Role, page: ComponentChildren) =>
    may(role) ? (
      <>{page}</>
    ) : (
      <DeadEnd title="Not allowed">This page needs the {role} role.</DeadEnd>
    );

  if (path === "account")
    return <Account version={props.session.version} onSession={props.onSession} />;
  if (path === "new")
    return guarded("admin", isKind(name) ? <NewSource key={name} kind={name} /> : <KindChoice />);
  if (path === "sources" && name) {
    if (tab === "edit") return guarded("admin", <EditSource key={name} name={name} />);
    return <SourcePage key={name} name={name} tab={tab} />;
  }
  const section = sections.find((one) => one.path === path);
  if (!section) return <DeadEnd title="Not found">No page has this address.</DeadEnd>;
  return guarded(section.role, section.page);
}
