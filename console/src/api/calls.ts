// Every request that the pages make.

import type { Call } from "./client";
import type * as Api from "./types";

const at = (texts: TemplateStringsArray, ...values: (string | number)[]) =>
  String.raw(texts, ...values.map(encodeURIComponent));

const get = <Answer>(path: string): Call<Answer> => ({ method: "GET", path });
const remove = (path: string): Call<unknown> => ({ method: "DELETE", path });
const post = <Answer>(path: string, body = {}): Call<Answer> => ({ method: "POST", path, body });
const put = <Answer>(path: string, body: object): Call<Answer> => ({ method: "PUT", path, body });

export const session = {
  show: get<Api.Session>("/session"),
  logIn: (name: string, password: string) => post<Api.Session>("/session", { name, password }),
  logOut: remove("/session"),
  setUp: (code: string, name: string, password: string) =>
    post<Api.Session>("/setup", { code, name, password }),
  changePassword: (current: string, password: string) =>
    put<Api.Session>("/session/password", { current, password }),
};

export const users = {
  list: get<{ users: Api.User[] }>("/users"),
  add: (name: string, role: string, password: string) => post("/users", { name, role, password }),
  change: (name: string, body: { role: string; password?: string }): Call<unknown> => ({
    method: "PATCH",
    path: at`/users/${name}`,
    body,
  }),
  remove: (name: string) => remove(at`/users/${name}`),
  invite: (role: string) => post<{ path: string; expires: string }>("/invitations", { role }),
};

export const tokens = {
  list: get<{ tokens: Api.Token[] }>("/tokens"),
  add: (name: string, role: string, expires_in?: string) =>
    post<{ token: string }>("/tokens", { name, role, expires_in }),
  revoke: (name: string) => remove(at`/tokens/${name}`),
};

export const audit = (after?: string) =>
  get<{ entries: Api.AuditEntry[]; next: string | null }>(
    after ? at`/audit?after=${after}` : "/audit",
  );

export const sources = {
  list: get<{ sources: Api.SourceBrief[] }>("/sources"),
  show: (name: string) => get<Api.Source>(at`/sources/${name}`),
  polls: (name: string) => get<{ polls: Api.Poll[] }>(at`/sources/${name}/polls`),
  poll: (name: string) =>
    post<{ summary: string; error: string | null }>(at`/sources/${name}/poll`),
  switch: (name: string, on: boolean) => post(at`/sources/${name}/switch`, { on }),
  move: (name: string, set: string, dry_run: boolean) =>
    post<Api.Move>(at`/sources/${name}/position`, { set, dry_run }),
  preview: (name: string, make_calls: boolean) =>
    post<Api.Preview>(at`/sources/${name}/preview`, { make_calls }),
  schema: (name: string, format: string) => get(at`/sources/${name}/schema?format=${format}`),
  triggers: (name: string) => get<{ sql: string }>(at`/sources/${name}/triggers`),
};

export type Chosen = { numbers: number[] } | { all: true };

export const deadLetters = {
  list: (name: string, after = 0) =>
    get<{ dead_letters: Api.DeadLetter[]; next: number | null }>(
      at`/sources/${name}/dead-letters?after=${after}`,
    ),
  retry: (name: string, chosen: Chosen) =>
    post<{ tried: number; parked: number; error: string | null }>(
      at`/sources/${name}/dead-letters/retry`,
      chosen,
    ),
  drop: (name: string, chosen: Chosen) => post(at`/sources/${name}/dead-letters/drop`, chosen),
};

export const settings = {
  declarations: get<Api.Declarations>("/declarations"),
  list: (section: Api.Section) => get<{ entries: Api.Entry[] }>(at`/settings/${section}`),
  show: (section: Api.Section, name: string) => get<Api.Entry>(at`/settings/${section}/${name}`),
  /** Version 0 only adds. */
  save: (section: Api.Section, name: string, settings: Api.Tree, version: number) =>
    put(at`/settings/${section}/${name}`, { settings, version }),
  remove: (section: Api.Section, name: string) => remove(at`/settings/${section}/${name}`),
  test: (section: Api.Section, name: string) => post<Api.Findings>(at`/${section}/${name}/test`),
  yaml: get<string>("/export"),
  service: get("/service"),
};

/** An entry, and the unsaved settings that it is to be tried with. */
export interface Trial {
  name: string;
  draft: Api.Draft;
}

const attempt = <Answer>(section: Api.Section, { name, draft }: Trial, verb: string, more = {}) =>
  post<Answer>(at`/drafts/${section}/${name}/${verb}`, { draft, ...more });

export const drafts = {
  test: (section: Api.Section, trial: Trial) => attempt<Api.Findings>(section, trial, "test"),
  tables: (database: Trial) =>
    attempt<{ tables: Api.TableName[] }>("databases", database, "tables"),
  table: (database: Trial, table: string, children = false) =>
    attempt<Api.TableFacts>("databases", database, "table", { table, children }),
  columns: (database: Trial, sql: string) =>
    attempt<{ columns: Api.Column[] }>("databases", database, "columns", { sql }),
  preview: (source: Trial, make_calls: boolean) =>
    attempt<Api.Preview>("sources", source, "preview", { make_calls }),
  triggers: (source: Trial) => attempt<{ sql: string }>("sources", source, "triggers"),
};

export const cron = (expression: string, zone: string) =>
  get<{ runs: string[] }>(at`/cron?expression=${expression}&time_zone=${zone}`);
