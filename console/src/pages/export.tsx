import { useAnswer } from "../api/answer";
import { settings } from "../api/calls";
import { CopyButton } from "../ui/button";
import { TextBlock } from "../ui/code";
import { Download } from "../ui/download";
import { Loaded } from "../ui/notice";
import { Page, Panel } from "../ui/page";

export function Export() {
  const yaml = useAnswer(settings.yaml);
  return (
    <Page
      title="Export"
      about="Take what you have set up here into version control, or onto a server."
    >
      <Panel title="Service">
        <div class="panel-body stack tight">
          <p class="faint">
            A folder that is ready to deploy, as <code>rowcall generate</code> writes it.
          </p>
          <div class="row">
            <Download call={settings.service} file="rowcall-service.tar">
              Download service
            </Download>
          </div>
        </div>
      </Panel>
      <Panel title="Settings as YAML" actions={yaml.data && <CopyButton text={yaml.data} />}>
        <div class="panel-body stack tight">
          <p class="faint">What was made in the console. Variables stand in for secrets.</p>
          <div class="row">
            <Download call={settings.yaml} file="rowcall.yaml">
              Download YAML
            </Download>
          </div>
          <Loaded from={yaml}>{(text) => <TextBlock tall label="YAML" text={text} />}</Loaded>
        </div>
      </Panel>
    </Page>
  );
}
