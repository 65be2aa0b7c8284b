import { render } from "preact";
import { useEffect, useState } from "preact/hooks";

import { useAnswer } from "./api/answer";
import { session as calls } from "./api/calls";
import { adopt, sessionEvents } from "./api/client";
import { RoleContext } from "./api/session";
import type { Session } from "./api/types";
import { useRoute } from "./lib/router";
import { hasEdits } from "./lib/unsaved";
import { Gate, LogIn, LogInAgain, SetUp } from "./pages/access/gate";
import { Routes } from "./routes";
import { Shell } from "./shell";
import { Loaded } from "./ui/notice";

function Console({ first }: { first: Session }) {
  const route = useRoute();
  const [session, setSession] = useState(first);
  const leave = () => setSession((last) => ({ ...last, user: null, csrf: null }));
  adopt(session);
  useEffect(() => {
    const end = () =>
      setSession((last) => ({ ...last, user: hasEdits() ? last.user : null, csrf: null }));
    sessionEvents.addEventListener("ended", end);
  }, []);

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
      {!session.csrf && (
        <LogInAgain name={session.user.name} onSession={setSession} onLeave={leave} />
      )}
    </RoleContext.Provider>
  );
}

function Start() {
  const session = useAnswer(calls.show);
  if (session.error) return <Gate title="Something is wrong">{session.error}</Gate>;
  return <Loaded from={session}>{(first) => <Console first={first} />}</Loaded>;
}

render(<Start />, document.body);
