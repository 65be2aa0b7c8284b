// The tabs that show how a source is set up.

import { useAnswer } from "../../api/answer";
import { settings, sources } from "../../api/calls";
import { useMay } from "../../api/session";
import type { Source } from "../../api/types";
import { go, link } from "../../lib/router";
import { Slot } from "../../settings/slot";
import { SettingsView } from "../../settings/view";
import { Button } from "../../ui/button";
import { useDialog } from "../../ui/dialog";
import { Download } from "../../ui/download";
import { Loaded } from "../../ui/notice";
import { Panel } from "../../ui/page";
import { RemoveDialog } from "../entries/dialog";
import { FlowViewer } from "../flow/viewer";
import { TriggerSql } from "../form/triggers";
import type { TabProps } from "./page";

/** The tables of a pattern share its settings. */
const entryName = ({ name, pattern }: Source) => pattern ?? name;

const useMayEdit = ({ origin }: Source) => useMay()("admin") && origin === "console";

export function Flow({ source }: TabProps) {
  const edit = useMayEdit(source) && (
    <Button small href={link("sources", entryName(source), "edit")}>
      Edit
    </Button>
  );
  return (
    <Loaded from={useAnswer(settings.show("sources", entryName(source)))}>
      {(entry) => (
        <Panel title="Flow" actions={edit}>
          <div class="panel-body">
            <FlowViewer name={source.name} source={new Slot(entry.settings)} />
          </div>
        </Panel>
      )}
    </Loaded>
  );
}

const formats = [
  ["json-schema", "JSON Schema", "schema.json"],
  ["xsd", "XSD", "xsd"],
  ["avro", "Avro", "avsc"],
] as const;

export function Schemas({ source: { name, kind } }: TabProps) {
  return (
    <>
      <Panel title="Message schema">
        <div class="panel-body stack tight">
          <p class="faint">
            For those who receive this source&apos;s messages. It is worked out from the live
            database and the flow.
          </p>
          <div class="row">
            {formats.map(([format, title, ending]) => (
              <Download key={format} call={sources.schema(name, format)} file={`${name}.${ending}`}>
                {title}
              </Download>
            ))}
          </div>
        </div>
      </Panel>
      {kind === "events" && (
        <Panel title="Triggers">
          <div class="panel-body">
            <TriggerSql call={sources.triggers(name)} />
          </div>
        </Panel>
      )}
    </>
  );
}

export function SourceSettings({ source, reload }: TabProps) {
  const name = entryName(source);
  const { dialog, open, close } = useDialog(reload);
  const remove = () =>
    open(
      <RemoveDialog section="sources" name={name} onDone={() => go("sources")} onClose={close} />,
    );
  const buttons = useMayEdit(source) && (
    <>
      <Button small href={link("sources", name, "edit")}>
        Edit
      </Button>
      <Button small onClick={remove}>
        Remove
      </Button>
    </>
  );
  return (
    <Loaded from={useAnswer(settings.show("sources", name))}>
      {(entry) => (
        <Panel
          title={source.pattern ? `Settings of the pattern ${name}` : "Settings"}
          actions={buttons}
        >
          <div class="panel-body">
            <SettingsView entry={entry} />
          </div>
          {dialog}
        </Panel>
      )}
    </Loaded>
  );
}
