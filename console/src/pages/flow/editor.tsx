import { useEffect, useState } from "preact/hooks";

import { typed, useAnswer } from "../../api/answer";
import { drafts, type Trial } from "../../api/calls";
import type { Call } from "../../api/client";
import type { Column, Preview } from "../../api/types";
import { labelOf } from "../../lib/words";
import { fieldOf, useDeclarations, useElement } from "../../settings/declarations";
import { MoreSettings, Setting } from "../../settings/setting";
import type { Slot } from "../../settings/slot";
import { Button } from "../../ui/button";
import { Problem } from "../../ui/notice";
import { PreviewButtons, StageOutput } from "./output";
import { hasCalls, kindOf, StageRow, stagesOf } from "./stages";
import { newStep, StepFields } from "./step";

function InputFields({ columns }: { columns: Column[] }) {
  if (columns.length === 0)
    return (
      <p class="faint">
        The input fields appear here once the source says what to read, or with a preview.
      </p>
    );
  return (
    <ul class="chips" aria-label="Input fields">
      {columns.map(({ name, type }) => (
        <li key={name}>
          <code>{name}</code> <span class="faint">{type}</span>
        </li>
      ))}
    </ul>
  );
}

function MessageFields({ slot }: { slot: Slot }) {
  const message = fieldOf(useDeclarations().source, "message");
  const main = ["format", "key"];
  return (
    <div class="fields">
      {main.map((name) => (
        <Setting key={name} of={fieldOf(message, name)} slot={slot.at(name)} />
      ))}
      <MoreSettings title="More message settings" of={message} slot={slot} except={main} />
    </div>
  );
}

/**
 * Once asked for, the preview follows each edit. A flow with a call is previewed only on request,
 * so that no row goes to a URL that is half typed.
 */
function usePreview(trial: Trial, onRequest: boolean) {
  const [asked, setAsked] = useState<Call<Preview>>();
  const answer = useAnswer(asked && (onRequest ? asked : drafts.preview(trial, false)), typed);
  const ask = (makeCalls: boolean) => {
    setAsked(drafts.preview(trial, makeCalls));
    answer.reload();
  };
  useEffect(() => {
    if (onRequest) setAsked(undefined);
  }, [onRequest]);
  return { ...answer, ask };
}

export function FlowEditor({
  source,
  trial,
  columns,
}: {
  source: Slot;
  trial: Trial;
  columns: Column[];
}) {
  const declared = useElement(fieldOf(useDeclarations().source, "flow"));
  const flow = source.at("flow").pruned;
  const preview = usePreview(trial, hasCalls(source));
  const stages = stagesOf(source, preview.data);
  const [chosen, setChosen] = useState(0);
  const step = flow.items[chosen - 1];
  const fieldsAfter = (stage: number) => stages[stage]?.grid?.columns ?? columns;

  const add = (kind: string) => {
    const after = step ? chosen : flow.items.length;
    flow.insert(after, newStep(kind, fieldsAfter(after)));
    setChosen(after + 1);
  };
  /** Takes the chosen step out, and puts it back at `stage` if that is given. */
  const move = (stage?: number) => {
    step?.set(undefined);
    if (stage && step?.value) flow.insert(stage - 1, step.value);
    setChosen(stage ?? chosen - 1);
  };

  return (
    <div class="stack">
      <StageRow stages={stages} chosen={chosen} onChoose={setChosen} />
      <div class="row">
        <span class="faint">Add a step</span>
        {declared.one_of?.map((kind) => (
          <Button key={kind} small icon="plus" label={`Add ${kind} step`} onClick={() => add(kind)}>
            {labelOf(kind)}
          </Button>
        ))}
      </div>
      <div class="branch stack">
        <div class="row">
          <h3>
            {step && `Step ${chosen}: `}
            {stages[chosen]?.title}
          </h3>
          {step && (
            <>
              <span class="push" />
              <Button
                small
                look="quiet"
                icon="left"
                label="Move step earlier"
                disabled={chosen === 1}
                onClick={() => move(chosen - 1)}
              />
              <Button
                small
                look="quiet"
                icon="right"
                label="Move step later"
                disabled={chosen === flow.items.length}
                onClick={() => move(chosen + 1)}
              />
              <Button small look="quiet" icon="close" label="Remove step" onClick={move} />
            </>
          )}
        </div>
        {chosen === 0 && <InputFields columns={fieldsAfter(0)} />}
        {step && (
          <StepFields
            key={`${chosen} ${kindOf(step)}`}
            of={declared}
            slot={step}
            fields={fieldsAfter(chosen - 1)}
          />
        )}
        {chosen > flow.items.length && <MessageFields slot={source.at("message").pruned} />}
      </div>
      <PreviewButtons source={source} busy={preview.stale} onAsk={preview.ask} />
      <Problem error={preview.error} />
      <StageOutput stage={stages[chosen]} fromBeginning={preview.data?.from_beginning} />
    </div>
  );
}
