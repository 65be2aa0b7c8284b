import type { Findings } from "../api/types";
import { Notice, Problem } from "./notice";

const tones = { fine: "good", caution: "warn", fault: "bad" } as const;

export function TestResult({ test }: { test: { result?: Findings; error?: string } }) {
  return (
    <div class="findings stack tight">
      <Problem error={test.error} />
      {test.result?.findings.map(({ level, text }) => (
        <Notice key={text} tone={tones[level]}>
          {text}
        </Notice>
      ))}
    </div>
  );
}
