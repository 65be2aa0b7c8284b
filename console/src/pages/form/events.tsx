import { drafts } from "../../api/calls";
import { KeyInput } from "../../settings/collection";
import { fieldOf, useDeclarations, useElement } from "../../settings/declarations";
import { MoreSettings, Setting } from "../../settings/setting";
import { freeName } from "../../settings/slot";
import { Button } from "../../ui/button";
import { ComboField } from "../../ui/combo";
import { Field } from "../../ui/field";
import { Problem } from "../../ui/notice";
import { Section } from "../../ui/page";
import { useTables } from "./catalogue";
import { Children } from "./children";
import type { SourceDraft } from "./draft";
import { TriggerSql } from "./triggers";

export function EventsSections({ draft }: { draft: SourceDraft }) {
  const slot = draft.source.at("events");
  const declared = fieldOf(useDeclarations().source, "events");
  const declaredObject = useElement(fieldOf(declared, "objects"));
  const { tables, error } = useTables(draft.database);
  const suggestions = tables.map(({ name }) => ({ value: name }));
  const objects = slot.at("objects");
  return (
    <>
      <Section title="Events" about="Triggers write a row into this table for each change.">
        <Problem error={error} />
        <ComboField
          label="Event table"
          width="half"
          placeholder="rowcall_events"
          hint="It need not exist yet: the SQL below creates it."
          suggestions={suggestions}
          {...slot.at("table").bound}
        />
        <Setting of={fieldOf(declared, "after")} slot={slot.at("after")} />
        <MoreSettings
          title="More event settings"
          of={declared}
          slot={slot}
          except={["table", "after", "objects"]}
        />
      </Section>
      <Section
        title="Objects"
        about="Each event becomes one message, which holds its object's row and the children that you tick."
      >
        {objects.keys.map((name, index) => {
          const object = objects.at(name);
          return (
            <div key={index} class="branch fields" role="group" aria-label={`Object ${index + 1}`}>
              <Field
                label="Object name"
                width="half"
                hint="As its events name it, such as `Order`."
              >
                {(control) => <KeyInput {...control} map={objects} name={name} />}
              </Field>
              <ComboField
                required
                label="Table"
                width="half"
                suggestions={suggestions}
                {...object.at("table").bound}
              />
              <fieldset>
                <legend>Children</legend>
                <Children
                  database={draft.database}
                  table={object.at("table").text}
                  parent={object}
                />
              </fieldset>
              <MoreSettings
                title="More object settings"
                of={declaredObject}
                slot={object}
                except={["table"]}
              />
              {objects.keys.length > 1 && (
                <div>
                  <Button small onClick={() => object.set(undefined)}>
                    Remove object
                  </Button>
                </div>
              )}
            </div>
          );
        })}
        <div>
          <Button
            small
            icon="plus"
            onClick={() => objects.at(freeName("Object", objects.keys)).set({})}
          >
            Add object
          </Button>
        </div>
      </Section>
      <Section
        title="Triggers"
        about="Run this SQL as the tables' owner. rowcall never runs it for you."
      >
        <TriggerSql call={drafts.triggers(draft.trial)} />
      </Section>
    </>
  );
}
