import { labelOf } from "../../lib/words";
import { fieldOf, useDeclarations } from "../../settings/declarations";
import { MainSettings, MoreSettings } from "../../settings/setting";
import type { Slot } from "../../settings/slot";
import { Hint, SelectField } from "../../ui/field";

export function SinkFields({ slot }: { slot: Slot }) {
  const { sink, file_folder } = useDeclarations();
  const kinds = sink.one_of ?? [];
  const kind = kinds.find((name) => slot.at(name).given);
  const declared = kind ? fieldOf(sink, kind) : undefined;
  const choose = (next: string) => {
    if (kind) slot.at(kind).set(undefined);
    slot.at(next).set({});
  };
  return (
    <>
      <SelectField
        required
        label="Sink type"
        hint={declared?.help}
        options={kinds.map((name) => [name, labelOf(name)])}
        value={kind ?? ""}
        onChange={choose}
      />
      {declared && <MainSettings key={kind} of={declared} slot={slot.at(declared.name)} />}
      {kind === "file" && (
        <Hint
          text={
            file_folder
              ? `Files go under \`${file_folder}\`.`
              : "To write files, first name a folder as `console.files` in the configuration file."
          }
        />
      )}
      <MoreSettings title="Other settings" of={sink} slot={slot} except={kinds} />
    </>
  );
}
