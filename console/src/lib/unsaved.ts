// Knows which open forms hold edits, so that nothing throws them away unasked.

import { useLayoutEffect, useState } from "preact/hooks";

const edited = new Set<object>();

export const hasEdits = () => edited.size > 0;

const ask = () => confirm("Discard the changes that you have not saved?");

/** Asks first, if any form holds edits. */
export const mayLeave = () => !hasEdits() || ask();

addEventListener("beforeunload", (event) => {
  if (hasEdits()) event.preventDefault();
});

/** A form holds edits while `values` differ from what they were at first. */
export function useEdits(values: unknown) {
  const now = JSON.stringify(values);
  const [form] = useState({ first: now });
  useLayoutEffect(() => {
    if (now !== form.first) edited.add(form);
    return () => void edited.delete(form);
  }, [form, now]);
  return { mayClose: () => !edited.has(form) || ask(), saved: () => edited.delete(form) };
}
