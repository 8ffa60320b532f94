import type { JSX } from "preact";
import { useLocation } from "preact-iso/router";
import { useEffect, useRef, useState } from "preact/hooks";
import type { ServiceJson } from "../../wire/http.ts";
import type { BrokersResponse, SampleResponse, StreamSource } from "../../wire/sampling.ts";
import { client, request } from "../api.ts";
import { Button, Card, Empty, Failure, Field, Loading, Page, useLoad } from "../ui/mod.ts";
import { type FieldDraft, fieldsOf, suggestName } from "./draft.ts";
import { FieldTable } from "./field_table.tsx";
import { SourceForm } from "./source_form.tsx";
import "./new_stream.css";

interface Sampled extends SampleResponse {
  readonly source: StreamSource;
}

export default function NewStream(): JSX.Element {
  const { data, error, reload } = useLoad(() =>
    Promise.all([
      request<BrokersResponse>("GET", "/api/brokers"),
      request<{ services: ServiceJson[] }>("GET", "/api/services"),
    ]), []);
  return (
    <Page title="New stream">
      {error
        ? <Failure error={error} onRetry={reload} />
        : data
        ? <Steps connections={data[0].connections} taken={data[1].services.map(({ name }) => name)} />
        : <Loading />}
    </Page>
  );
}

function Steps({ connections, taken }: BrokersResponse & { taken: string[] }): JSX.Element {
  const [state, setState] = useState<{ listening?: boolean; sampled?: Sampled; error?: unknown }>({});
  const stop = useRef<AbortController | undefined>(undefined);
  useEffect(() => () => stop.current?.abort(), []);

  async function sample(source: StreamSource): Promise<void> {
    const { signal } = stop.current = new AbortController();
    setState({ listening: true });
    try {
      const answer = await client.request<SampleResponse>("POST", "/api/brokers/sample", { body: source, signal });
      setState({ sampled: { ...answer, source } });
    } catch (error) {
      setState(signal.aborted ? {} : { error });
    }
  }

  const { listening = false, sampled, error } = state;
  return (
    <div class="new-stream">
      <Card title="1. Choose the messages">
        <SourceForm
          connections={connections}
          listening={listening}
          isNext={!sampled?.messages.length}
          onSample={sample}
          onStop={() => stop.current?.abort()}
        />
      </Card>
      {error !== undefined && <Failure error={error} />}
      {sampled ? <Proposal sampled={sampled} taken={taken} /> : (
        <Card title="2. Check the fields">
          <Empty title="Fields are proposed from a sample">Choose a topic, and sample its messages.</Empty>
        </Card>
      )}
    </div>
  );
}

function Proposal({ sampled, taken }: { sampled: Sampled; taken: string[] }): JSX.Element {
  const { source, messages, notes } = sampled, { route } = useLocation();
  const [fields, setFields] = useState<FieldDraft[]>(sampled.fields.map((field) => ({ ...field, used: true })));
  const [name, setName] = useState(suggestName(source.topic, taken));
  const [{ saving, error }, setSaving] = useState<{ saving?: boolean; error?: unknown }>({});

  async function create(event: Event): Promise<void> {
    event.preventDefault();
    setSaving({ saving: true });
    try {
      const service = name.trim(), body = { name: service, source, fields: fieldsOf(fields) };
      await request("POST", "/api/streams", body);
      route(`/workbench?${new URLSearchParams({ service, size: "1s" })}`);
    } catch (error) {
      setSaving({ error });
    }
  }

  const add = (): void => setFields([...fields, { name: "", type: "number", path: "", examples: [], used: true }]);
  return (
    <form class="new-stream" onSubmit={create}>
      <Card title={`2. Check the fields of ${source.topic}`} actions={<Button onClick={add}>Add a field</Button>}>
        <div class="new-stream-form">
          {notes.map((note) => <p key={note} class="new-stream-note">{note}</p>)}
          {fields.length > 0
            ? (
              <FieldTable
                fields={fields}
                onChange={(i, change) => setFields((last) => last.with(i, { ...last[i], ...change }))}
              />
            )
            : (
              <Empty title="The broker answered, but gave no messages to read">
                Check the topic and sample again, or add the fields by hand.
              </Empty>
            )}
          {messages.length > 0 && (
            <details>
              <summary>{messages.length === 1 ? "1 sampled message" : `${messages.length} sampled messages`}</summary>
              <div class="new-stream-messages" tabIndex={0}>
                {messages.map(({ topic, text }, i) => <pre key={i}><span class="muted">{topic}</span> {text}</pre>)}
              </div>
            </details>
          )}
        </div>
      </Card>
      <Card title="3. Publish">
        <div class="new-stream-form">
          <div class="new-stream-inputs">
            <Field label="Stream name" hint={`Its name in SQL. Saved as ${name.trim() || "NAME"}.yaml.`}>
              <input name="stream" value={name} required onInput={(event) => setName(event.currentTarget.value)} />
            </Field>
          </div>
          {error !== undefined && <Failure error={error} />}
          <div class="actions">
            <Button type="submit" kind="primary" disabled={saving || !fields.some(({ used }) => used)}>
              {saving ? "Creating…" : "Create stream"}
            </Button>
            <span class="muted">It opens in the workbench, where Execute starts a live chart.</span>
          </div>
        </div>
      </Card>
    </form>
  );
}
