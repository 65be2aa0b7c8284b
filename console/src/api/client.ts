import type { Session } from "./types";

/** A request as data, so that a hook can tell when it has changed. */
export interface Call<Answer> {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: string;
  body?: unknown;
  /** Never set; it carries the type. */
  answer?: Answer;
}

let csrf: string | null = null;

/** Fires `ended` when the server no longer knows the session. */
export const sessionEvents = new EventTarget();

export function adopt(session: Session) {
  csrf = session.csrf;
}

/** Throws an Error whose message can be shown as it is. */
export async function request({ method, path, body }: Call<unknown>, signal?: AbortSignal) {
  const response = await fetch(`api/v1${path}`, {
    method,
    signal,
    headers: { "Content-Type": "application/json", ...(csrf && { "X-CSRF-Token": csrf }) },
    body: body === undefined ? undefined : JSON.stringify(body),
  }).catch(() => {
    throw new Error("rowcall cannot be reached. Check that it is running.");
  });
  if (response.ok) return response;
  if (response.status === 401 && csrf) {
    sessionEvents.dispatchEvent(new Event("ended"));
    throw new Error("The session had ended. Try again once you have logged in.");
  }
  const problem = (await response.json().catch(() => ({}))) as { error?: string };
  throw new Error(problem.error ?? `The server answered with status ${response.status}.`);
}

export async function send<Answer>(call: Call<Answer>, signal?: AbortSignal): Promise<Answer> {
  const response = await request(call, signal);
  const text = await response.text();
  const isJson = response.headers.get("Content-Type")?.includes("json");
  return (isJson && text ? JSON.parse(text) : text) as Answer;
}
