import { useState } from "preact/hooks";

import { settings, sources } from "../../api/calls";
import { send } from "../../api/client";
import { useAction } from "../../lib/action";
import { Button } from "../../ui/button";
import { TestResult } from "../../ui/findings";
import { Problem } from "../../ui/notice";

/** The buttons that operate a source, and the outcome of whichever was used last. */
export function useControls(name: string, on: boolean, reload: () => void) {
  const test = useAction(() => send(settings.test("sources", name)));
  const poll = useAction(async () => {
    const { error } = await send(sources.poll(name)).finally(reload);
    if (error) throw new Error(error);
  });
  const flip = useAction(() => send(sources.switch(name, !on)).finally(reload));
  const actions = { test, poll, flip };
  const [last, setLast] = useState<keyof typeof actions>("test");
  const start = (which: keyof typeof actions) => () => {
    setLast(which);
    actions[which].run();
  };

  const buttons = (
    <>
      <Button busy={test.busy} icon="check" onClick={start("test")}>
        Test connection
      </Button>
      <Button busy={poll.busy} icon="play" disabled={!on} onClick={start("poll")}>
        Poll now
      </Button>
      <button
        class="switch"
        role="switch"
        aria-label="Switched on"
        aria-checked={on}
        aria-busy={flip.busy}
        onClick={start("flip")}
      >
        <i /> {on ? "On" : "Off"}
      </button>
    </>
  );
  const { error } = actions[last];
  const outcome = (shownAlready: string | null) =>
    last === "test" ? (
      <TestResult test={test} />
    ) : (
      error !== shownAlready && <Problem error={error} />
    );
  return { buttons, outcome };
}
