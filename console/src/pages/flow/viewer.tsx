import { useState } from "preact/hooks";

import { sources } from "../../api/calls";
import { send } from "../../api/client";
import { useAction } from "../../lib/action";
import type { Slot } from "../../settings/slot";
import { Outline } from "../../settings/view";
import { Problem } from "../../ui/notice";
import { PreviewButtons, StageOutput } from "./output";
import { StageRow, stagesOf } from "./stages";

/** A saved source's flow, which can be previewed but not changed. */
export function FlowViewer({ name, source }: { name: string; source: Slot }) {
  const preview = useAction((makeCalls: boolean) => send(sources.preview(name, makeCalls)));
  const [chosen, setChosen] = useState(0);
  const stages = stagesOf(source, preview.result);
  const step = source.at("flow").items[chosen - 1]?.value;
  return (
    <div class="stack">
      <StageRow stages={stages} chosen={chosen} onChoose={setChosen} />
      {step && <Outline tree={step} />}
      <PreviewButtons source={source} busy={preview.busy} onAsk={preview.run} />
      <Problem error={preview.error} />
      <StageOutput stage={stages[chosen]} fromBeginning={preview.result?.from_beginning} />
    </div>
  );
}
