import { useEffect, useState } from "preact/hooks";

import { mayLeave } from "./unsaved";

/** The address of a page. It is a fragment, so the server needs to know no page. */
export const link = (...parts: string[]) => `#/${parts.map(encodeURIComponent).join("/")}`;

export function go(...parts: string[]) {
  location.hash = link(...parts);
}

function currentRoute(): string[] {
  try {
    return location.hash.slice(2).split("/").filter(Boolean).map(decodeURIComponent);
  } catch {
    return [location.hash];
  }
}

export function useRoute(): string[] {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const follow = ({ oldURL }: HashChangeEvent) =>
      mayLeave() ? setRoute(currentRoute()) : history.pushState(null, "", oldURL);
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}
