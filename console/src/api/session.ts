import { createContext } from "preact";
import { useContext } from "preact/hooks";

import type { Role } from "./types";

const ranks: Role[] = ["viewer", "operator", "admin"];

export const RoleContext = createContext<Role>("viewer");

/** Whether the user has at least a role. It only hides controls; the server does the refusing. */
export function useMay() {
  const own = useContext(RoleContext);
  return (needed: Role) => ranks.indexOf(own) >= ranks.indexOf(needed);
}
