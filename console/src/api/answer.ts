import { useEffect, useState } from "preact/hooks";

import { messageOf } from "../lib/words";
import { type Call, send } from "./client";

export interface Answer<Data> {
  data?: Data;
  error?: string;
  /** The call has changed, and what is here belongs to an earlier one. */
  stale: boolean;
  reload: () => void;
}

/** How often live pages ask again, in milliseconds. */
export const live = { every: 2000 };
/** How long to wait for typing to stop. */
export const typed = { delay: 400 };

/**
 * Keeps the answer to a call, and asks again when the call or `renewOn` changes.
 * With `every` it also asks that long after each answer, but never while the tab is hidden.
 */
export function useAnswer<Data>(
  call: Call<Data> | undefined,
  { every, delay = 0, renewOn }: { every?: number; delay?: number; renewOn?: string | number } = {},
): Answer<Data> {
  const key = call && JSON.stringify(call);
  const [state, setState] = useState<{ key?: string; data?: Data; error?: string }>({});
  const [round, setRound] = useState(0);

  useEffect(() => {
    if (!key) return setState({});
    const ending = new AbortController();
    const { signal } = ending;
    const ask = async () => {
      try {
        const data = await send(JSON.parse(key) as Call<Data>, signal);
        if (!signal.aborted) setState({ key, data });
      } catch (failure) {
        const error = messageOf(failure);
        if (!signal.aborted) setState((last) => ({ ...(last.key === key && last), key, error }));
      }
      if (every && !signal.aborted) timer = setTimeout(askIfSeen, every);
    };
    const askIfSeen = () => {
      if (!document.hidden) void ask();
      else document.addEventListener("visibilitychange", askIfSeen, { once: true, signal });
    };
    let timer = setTimeout(() => void ask(), delay);
    return () => {
      ending.abort();
      clearTimeout(timer);
    };
  }, [key, round, every, delay, renewOn]);

  const reload = () => setRound((last) => last + 1);
  return { data: state.data, error: state.error, stale: key !== state.key, reload };
}
