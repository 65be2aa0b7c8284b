import type { ComponentChildren } from "preact";

import { type Call, request } from "../api/client";
import { useAction } from "../lib/action";
import { Button } from "./button";
import { Problem } from "./notice";

export function Download(props: {
  call: Call<unknown>;
  file: string;
  children: ComponentChildren;
}) {
  const save = useAction(async () => {
    const anchor = document.createElement("a");
    anchor.href = URL.createObjectURL(await (await request(props.call)).blob());
    anchor.download = props.file;
    anchor.click();
    URL.revokeObjectURL(anchor.href);
  });
  return (
    <>
      <Button icon="download" busy={save.busy} onClick={save.run}>
        {props.children}
      </Button>
      <Problem error={save.error} />
    </>
  );
}
