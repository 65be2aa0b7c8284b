import type { Slot } from "../../settings/slot";
import { Button } from "../../ui/button";
import { CheckField, Field, Select } from "../../ui/field";

export function SinkChoice({
  slot,
  sinks,
  onNew,
}: {
  slot: Slot;
  sinks: string[];
  onNew: () => void;
}) {
  const [first = "", ...further] = slot.names;
  const others = sinks.filter((sink) => sink !== first);
  const without = (sink: string) => further.filter((one) => one !== sink);
  return (
    <>
      <Field
        required
        label="Send messages into"
        hint={
          sinks.length === 0
            ? "There is no sink yet. A sink is a Kafka topic, a queue, a URL or a file."
            : undefined
        }
      >
        {(control) => (
          <div class="beside">
            <Select
              {...control}
              options={sinks}
              value={first}
              onChange={(sink) => slot.setNames([sink, ...without(sink)])}
            />
            <Button icon="plus" onClick={onNew}>
              New sink
            </Button>
          </div>
        )}
      </Field>
      {first && others.length > 0 && (
        <details>
          <summary>
            Also send into {further.length > 0 && <span class="badge">{further.join(", ")}</span>}
          </summary>
          <div class="stack tight">
            {others.map((sink) => (
              <CheckField
                key={sink}
                label={sink}
                value={further.includes(sink)}
                onChange={(on) => slot.setNames([first, ...without(sink), ...(on ? [sink] : [])])}
              />
            ))}
          </div>
        </details>
      )}
    </>
  );
}
