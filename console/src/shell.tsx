import type { ComponentChildren } from "preact";

import { session } from "./api/calls";
import { send } from "./api/client";
import { useMay } from "./api/session";
import type { Role } from "./api/types";
import { useAction } from "./lib/action";
import { link } from "./lib/router";
import { mayLeave } from "./lib/unsaved";
import { capital } from "./lib/words";
import { sections } from "./routes";
import { Button } from "./ui/button";
import { Icon } from "./ui/icon";
import { Problem } from "./ui/notice";
import { Brand } from "./ui/page";

export function Shell(props: {
  user: { name: string; role: Role };
  section: string;
  onLeave: () => void;
  children: ComponentChildren;
}) {
  const may = useMay();
  const logOut = useAction(() => send(session.logOut).then(props.onLeave));
  return (
    <div class="shell">
      <button class="button skip" onClick={() => document.querySelector("h1")?.focus()}>
        Skip to the page
      </button>
      <header class="side">
        <Brand />
        <nav aria-label="Main">
          {sections
            .filter(({ role }) => may(role))
            .map(({ path, title, icon }) => (
              <a
                key={path}
                href={link(path)}
                aria-current={path === props.section ? "page" : undefined}
              >
                <Icon name={icon} />
                {title}
              </a>
            ))}
        </nav>
        <div class="account">
          <a href={link("account")} title="Your account">
            {props.user.name} <small>{capital(props.user.role)}</small>
          </a>
          <Button
            look="quiet"
            icon="leave"
            label="Log out"
            onClick={() => mayLeave() && logOut.run()}
          />
        </div>
      </header>
      <main class="stack">
        <Problem error={logOut.error} />
        {props.children}
      </main>
    </div>
  );
}
