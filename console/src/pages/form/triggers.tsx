import { useState } from "preact/hooks";

import { typed, useAnswer } from "../../api/answer";
import type { Call } from "../../api/client";
import { Button, CopyButton } from "../../ui/button";
import { TextBlock } from "../../ui/code";
import { Loaded } from "../../ui/notice";

/** Once shown, the SQL follows the settings. */
export function TriggerSql({ call }: { call: Call<{ sql: string }> }) {
  const [shown, setShown] = useState(false);
  const answer = useAnswer(shown ? call : undefined, typed);
  return (
    <div class="stack tight">
      <div class="row">
        <Button icon="code" onClick={() => setShown(!shown)}>
          {shown ? "Hide" : "Show"} trigger SQL
        </Button>
        <span class="push" />
        {answer.data && !answer.stale && <CopyButton text={answer.data.sql} />}
      </div>
      {shown && (
        <Loaded from={answer}>{({ sql }) => <TextBlock label="Trigger SQL" text={sql} />}</Loaded>
      )}
    </div>
  );
}
