import type { Entry, Origin, Tree } from "../api/types";
import { Notice, Problem } from "../ui/notice";

export function OriginBadge({ origin }: { origin: Origin }) {
  return <span class="badge">{origin === "file" ? "The file" : "The console"}</span>;
}

export function Outline({ tree }: { tree: Tree }) {
  if (typeof tree === "string") return <pre>{tree}</pre>;
  const members = Object.entries(tree ?? {});
  if (members.length === 0) return <span class="faint">Defaults</span>;
  if (Array.isArray(tree) && tree.every((item) => typeof item === "string"))
    return <pre>{tree.join(", ")}</pre>;
  return (
    <dl class="facts">
      {members.map(([key, value]) => (
        <>
          <dt class="mono">{Array.isArray(tree) ? Number(key) + 1 : key}</dt>
          <dd>
            <Outline tree={value} />
          </dd>
        </>
      ))}
    </dl>
  );
}

export function SettingsView({ entry }: { entry: Entry }) {
  return (
    <div class="stack">
      {entry.origin === "file" && (
        <Notice tone="plain">
          These settings come from the configuration file, and can be changed only there.
        </Notice>
      )}
      <Problem error={entry.problem} />
      <Outline tree={entry.settings} />
    </div>
  );
}
