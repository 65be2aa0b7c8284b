import { fieldOf, useDeclarations } from "../../settings/declarations";
import { MoreSettings } from "../../settings/setting";
import { CodeField } from "../../ui/code";
import { Notice } from "../../ui/notice";
import { Section } from "../../ui/page";
import type { SourceDraft } from "./draft";
import type { Input } from "./form";

const statements = {
  poll: ["Poller query", "SELECT * FROM customer WHERE is_new = 'yes'"],
  after_row: ["Row processing query", "UPDATE customer SET is_new = 'no' WHERE id = ?"],
  after_poll: ["End processing query", "UPDATE customer SET is_new = 'no' WHERE id IN (:id)"],
  after_failure: ["Failed row query", "UPDATE customer SET is_new = 'failed' WHERE id = ?"],
  available: ["Data available query", "SELECT count(*) FROM customer WHERE is_new = 'yes'"],
} as const;

export function QuerySection({ draft, input }: { draft: SourceDraft; input: Input }) {
  const slot = draft.source.at("query");
  const declared = fieldOf(useDeclarations().source, "query");
  return (
    <Section
      title="Statements"
      about="They run in one transaction, which commits only once the sinks have accepted the rows. All but the first are optional."
    >
      {Object.entries(statements).map(([name, [label, example]]) => (
        <>
          <CodeField
            label={label}
            language="sql"
            lines={name === "poll" ? 3 : 1}
            placeholder={example}
            hint={fieldOf(declared, name).help}
            words={input.columns.map((column) => column.name)}
            {...slot.at(name).bound}
          />
          {name === "poll" && input.result.error && (
            <Notice tone="warn">{input.result.error}</Notice>
          )}
        </>
      ))}
      <MoreSettings
        title="More query settings"
        of={declared}
        slot={slot}
        except={Object.keys(statements)}
      />
    </Section>
  );
}
