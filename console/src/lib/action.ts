import { useState } from "preact/hooks";

import { messageOf } from "./words";

export interface Action<Result, Arguments extends unknown[]> {
  /** Does nothing while an earlier run is under way. */
  run: (...given: Arguments) => void;
  busy: boolean;
  result?: Result;
  error?: string;
}

/** Something that a person asks for, with how it last went. */
export function useAction<Result, Arguments extends unknown[] = []>(
  work: (...given: Arguments) => Promise<Result>,
): Action<Result, Arguments> {
  const [state, setState] = useState<{ busy: boolean; result?: Result; error?: string }>({
    busy: false,
  });
  const run = (...given: Arguments) => {
    if (state.busy) return;
    setState({ busy: true });
    work(...given).then(
      (result) => setState({ busy: false, result }),
      (error) => setState({ busy: false, error: messageOf(error) }),
    );
  };
  return { ...state, run };
}
