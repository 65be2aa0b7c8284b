import { useState } from "preact/hooks";

import { useDeclarations } from "../../settings/declarations";
import { MoreSettings } from "../../settings/setting";
import type { Slot } from "../../settings/slot";
import { Segments } from "../../ui/button";
import { SelectField, TextField } from "../../ui/field";
import {
  type Address,
  addressOf,
  blankAddress,
  databaseTypes,
  postgresql,
  typeOf,
  urlOf,
} from "./address";

export function DatabaseFields({ slot, byUrl: wantsUrl = false }: { slot: Slot; byUrl?: boolean }) {
  const url = slot.at("url");
  const [chosen, setChosen] = useState(typeOf(url.text) ?? postgresql);
  const [address, setAddress] = useState(addressOf(url.text) ?? blankAddress);
  const [byUrl, setByUrl] = useState(url.given ? !addressOf(url.text) : wantsUrl);
  const type = typeOf(url.text) ?? chosen;
  const inParts = !byUrl && type.parts;

  const chooseType = (title: string) => {
    const next = databaseTypes.find((one) => one.title === title) ?? type;
    setChosen(next);
    url.bound.onChange(byUrl ? "" : urlOf(next, address));
  };
  const chooseForm = (form: string) => {
    const parts = addressOf(url.text) ?? address;
    setChosen(type);
    setAddress(parts);
    setByUrl(form === "url");
    if (form === "parts") url.bound.onChange(urlOf(type, parts));
  };
  const part = (name: keyof Address) => ({
    value: address[name],
    onChange: (value: string) => {
      setAddress({ ...address, [name]: value });
      url.bound.onChange(urlOf(type, { ...address, [name]: value }));
    },
  });

  return (
    <>
      <SelectField
        label="Database type"
        width="half"
        options={databaseTypes.map(({ title }) => title)}
        value={type.title}
        onChange={chooseType}
      />
      <div class="half low">
        {type.parts && (
          <Segments
            label="Give the address as"
            options={[
              ["parts", "Host and port"],
              ["url", "URL"],
            ]}
            value={byUrl ? "url" : "parts"}
            onChange={chooseForm}
          />
        )}
      </div>
      {inParts ? (
        <>
          <TextField
            required
            label="Host"
            width="most"
            placeholder="db.example.org"
            {...part("host")}
          />
          <TextField
            label="Port"
            width="third"
            inputMode="numeric"
            pattern="\d+"
            placeholder={inParts.port}
            {...part("port")}
          />
          <TextField required label="Database" width="third" {...part("database")} />
        </>
      ) : (
        <TextField
          required
          label="Database URL"
          class="mono"
          placeholder={type.example}
          hint="A JDBC URL works as it is."
          {...url.bound}
        />
      )}
      <TextField label="User name" width={inParts ? "third" : "half"} {...slot.at("user").bound} />
      <TextField
        label="Password"
        width={inParts ? "third" : "half"}
        type="password"
        autocomplete="new-password"
        {...slot.at("password").bound}
      />
      {inParts && (
        <SelectField
          label="SSL"
          hint="Choose Require unless the database is on the same private network and has no TLS."
          options={[
            ["require", "Require"],
            ["verify-full", "Require, and verify the certificate"],
            ["disable", "Disable"],
          ]}
          {...part("ssl")}
        />
      )}
      <MoreSettings
        title="More connection settings"
        of={useDeclarations().database}
        slot={slot}
        except={["url", "user", "password"]}
      />
    </>
  );
}
