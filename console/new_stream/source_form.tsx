import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { BrokerKind, BrokersResponse, StreamSource } from "../../wire/sampling.ts";
import { Button, Field } from "../ui/mod.ts";
import { KINDS, type SourceDraft, sourceOf } from "./draft.ts";

interface Props {
  connections: BrokersResponse["connections"];
  listening: boolean;
  /** Whether sampling is the next thing to do. */
  isNext: boolean;
  onSample(source: StreamSource): void;
  onStop(): void;
}

export function SourceForm({ connections, listening, isNext, onSample, onStop }: Props): JSX.Element {
  const [draft, setDraft] = useState<SourceDraft>({
    kind: connections[0]?.kind ?? "mqtt",
    connection: connections[0]?.name ?? "",
    address: "",
    username: "",
    passwordVariable: "",
    exchange: "",
    topic: "",
  });
  const { kind, connection } = draft, { address, topic } = KINDS[kind];
  const input = (name: keyof SourceDraft, placeholder?: string): JSX.Element => (
    <input
      name={`broker-${name}`}
      value={draft[name]}
      required={placeholder !== undefined}
      placeholder={placeholder}
      autocomplete="off"
      autocapitalize="off"
      spellcheck={false}
      onInput={({ currentTarget: { value } }) => setDraft((last) => ({ ...last, [name]: value }))}
    />
  );

  function choose(choice: string): void {
    const [kind, ...name] = choice.split(":");
    setDraft({ ...draft, kind: kind as BrokerKind, connection: name.join(":") });
  }

  return (
    <form class="new-stream-form" onSubmit={(event) => (event.preventDefault(), onSample(sourceOf(draft)))}>
      <div class="new-stream-inputs">
        <Field label="Broker">
          <select name="broker" value={`${kind}:${connection}`} onChange={(event) => choose(event.currentTarget.value)}>
            {connections.length > 0 && (
              <optgroup label="This project's connections">
                {connections.map(({ name, kind }) => (
                  <option key={name} value={`${kind}:${name}`}>{name} ({KINDS[kind].label})</option>
                ))}
              </optgroup>
            )}
            <optgroup label="By address">
              {Object.entries(KINDS).filter(([, { address }]) => address).map(([kind, { label }]) => (
                <option key={kind} value={`${kind}:`}>{label}</option>
              ))}
            </optgroup>
          </select>
        </Field>
        {!connection && <Field label="Address">{input("address", address)}</Field>}
        {kind === "amqp" && <Field label="Exchange">{input("exchange", "amq.topic")}</Field>}
        <Field label={topic.label} hint={topic.hint}>{input("topic", topic.example)}</Field>
      </div>
      {!connection && kind !== "kafka" && (
        <details>
          <summary>The broker needs a password</summary>
          <div class="new-stream-inputs">
            <Field label="User">{input("username")}</Field>
            <Field
              label="Environment variable"
              hint="Start the server with the password in a variable, such as BROKER_PASSWORD, and give its name here."
            >
              {input("passwordVariable")}
            </Field>
          </div>
        </details>
      )}
      <div class="actions">
        <Button type="submit" kind={isNext ? "primary" : "plain"} disabled={listening}>Sample messages</Button>
        {listening && <Button onClick={() => onStop()}>Stop</Button>}
        <span class="muted" role="status">
          {listening ? "Listening, for up to 15 seconds…" : "Other readers still get every message."}
        </span>
      </div>
    </form>
  );
}
