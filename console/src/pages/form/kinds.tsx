import { link } from "../../lib/router";
import { Icon } from "../../ui/icon";
import { Page } from "../../ui/page";
import { kinds } from "../kinds";

export function KindChoice() {
  return (
    <Page
      title="New source"
      about="How should rowcall find new rows?"
      back={["Sources", link("sources")]}
    >
      <div class="kinds">
        {Object.entries(kinds).map(([kind, { title, icon, about, needs }]) => (
          <a key={kind} class="panel" href={link("new", kind)}>
            <Icon name={icon} />
            <h2>{title}</h2>
            <p>{about}</p>
            <p class="hint">{needs}</p>
          </a>
        ))}
      </div>
    </Page>
  );
}
