import { useState } from "preact/hooks";

import { Button } from "./button";

/** Walks a list that is read in pages. `cursor` is undefined on the first. */
export function usePages<Cursor>() {
  const [trail, setTrail] = useState<Cursor[]>([]);
  const pager = (next: Cursor | null, note?: string) =>
    (trail.length > 0 || next !== null) && (
      <div class="panel-foot row">
        <span class="faint">{note ?? `Page ${trail.length + 1}`}</span>
        <span class="push" />
        <Button small disabled={trail.length === 0} onClick={() => setTrail(trail.slice(0, -1))}>
          Previous
        </Button>
        <Button
          small
          disabled={next === null}
          onClick={() => next !== null && setTrail([...trail, next])}
        >
          Next
        </Button>
      </div>
    );
  return { cursor: trail.at(-1), pager, restart: () => setTrail([]) };
}
