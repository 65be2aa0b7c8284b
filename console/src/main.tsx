import { render } from "preact";
import { useEffect, useState } from "preact/hooks";

import { useAnswer } from "./api/answer";
import { session as calls } from "./api/calls";
import { adopt, sessionEvents } from "./api/client";
import { RoleContext } from "./api/session";
import type { Session } from "./api/types";
import { useRoute } from "./lib/router";
import { Gate, LogIn, SetUp } from "./pages/access/gate";
import { Routes } from "./routes";
import { Shell } from "./shell";
import { Loaded } from "./ui/notice";

function Console({ first }: { first: Session }) {
  const route = useRoute();
  const [session, setSession] = useState(first);
  const leave = () => setSession((last) => ({ ...last, user: null, csrf: null }));
  adopt(session);
  useEffect(() => sessionEvents.addEventListener("ended", leave), []);

  if (route[0] === "setup")
    return <SetUp code={route[1] ?? ""} first={session.needs_setup} onSession={setSession} />;
  if (!session.user) return <LogIn needsSetup={session.needs_setup} onSession={setSession} />;
  return (
    <RoleContext.Provider value={session.user.role}>
      <Shell
        user={session.user}
        section={route[0] === "new" ? "sources" : (route[0] ?? "sources")}
        onLeave={leave}
      >
        <Routes route={route} session={session} onSession={setSession} />
      </Shell>
    </RoleContext.Provider>
  );
}

function Start() {
  const session = useAnswer(calls.show);
  if (session.error) return <Gate title="Something is wrong">{session.error}</Gate>;
  return <Loaded from={session}>{(first) => <Console first={first} />}</Loaded>;
}

render(<Start />, document.body);
