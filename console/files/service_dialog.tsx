import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Draft, StepJson } from "../../wire/files.ts";
import { request } from "../api.ts";
import { useAction } from "../ui/action_dialog.tsx";
import { Button, Dialog, Failure, Loading, Tabs, useLoad } from "../ui/mod.ts";
import { AmountInput, Check, Choice, TextInput } from "./inputs.tsx";
import { type FormProps, PARAMETER_LIST, ParameterPushdownForm, QueryPushdownForm } from "./pushdown_forms.tsx";
import { readServices, type Service, type Streaming, withService } from "./service_edits.ts";

interface ServiceDialogProps {
  draft: Draft;
  step: string;
  /** Absent for a new service. */
  name?: string;
  /** The editor has changes of its own, which are published too. */
  isDirty: boolean;
  publish(text: string): Promise<void>;
  onClose(): void;
}

export function ServiceDialog(props: ServiceDialogProps): JSX.Element {
  const { draft, step, name, onClose } = props;
  const described = useLoad(() => request<StepJson>("POST", "/api/file/step", { ...draft, step }), []);
  return (
    <Dialog title={name === undefined ? `New service from ${step}` : `Service ${name}`} onClose={onClose}>
      {described.error && <Failure error={described.error} onRetry={described.reload} />}
      {described.loading ? <Loading /> : <ServiceForm {...props} described={described.data} />}
    </Dialog>
  );
}

function ServiceForm(
  { draft, step, name, isDirty, publish, onClose, described }: ServiceDialogProps & { described?: StepJson },
): JSX.Element {
  const { services, parameters } = useMemo(() => readServices(draft.text), [draft.text]);
  const [service, setService] = useState<Service>(
    services.find((each) => String(each.name) === name) ??
      { name: "", step, streaming: described?.streaming ? {} : undefined },
  );
  const [roles, setRoles] = useState(service.access?.join(", ") ?? "");
  const [chosen, setChosen] = useState("");
  const saving = useAction(), change = (part: Partial<Service>): void => setService({ ...service, ...part });
  const forms = [
    ...service.streaming ? [{ id: "limits", label: "Streaming limits", Form: StreamingForm }] : [
      { id: "cache", label: "Cache", Form: CacheForm },
      { id: "query", label: "Query pushdown", Form: QueryPushdownForm },
    ],
    { id: "parameter", label: "Parameter pushdown", Form: ParameterPushdownForm },
  ];
  const { id, Form } = forms.find((form) => form.id === chosen) ?? forms[0];

  function submit(event: Event): void {
    event.preventDefault();
    const access = roles.split(/[\s,]+/).filter(Boolean);
    const whole = {
      ...service,
      access: access.length > 0 ? access : undefined,
      ...service.streaming && { cache: undefined, queryPushdown: undefined },
    };
    saving.attempt(async () => {
      await publish(withService(draft.text, whole, name));
      onClose();
    });
  }

  return (
    <form class="file-form" onSubmit={submit}>
      <div class="file-row">
        <TextInput
          label="Name"
          hint="Its table in SQL"
          required
          value={service.name}
          onChange={(name) => change({ name })}
        />
        <Choice
          label="Kind"
          hint={service.streaming ? "Always running" : "Runs when queried"}
          value={service.streaming ? "streaming" : "regular"}
          choices={described?.streaming ? ["streaming"] : ["regular", "streaming"]}
          onChange={(kind) => change({ streaming: kind === "streaming" ? {} : undefined })}
        />
        <TextInput
          label="Access"
          hint="Roles, with commas"
          placeholder="admin only"
          value={roles}
          onChange={setRoles}
        />
      </div>
      <Tabs tabs={forms} active={id} onChange={setChosen} />
      <Form service={service} step={described} change={change} />
      <datalist id={PARAMETER_LIST}>{parameters.map((each) => <option key={each} value={each} />)}</datalist>
      {saving.problem && <Failure error={saving.problem} />}
      <div class="actions file-buttons">
        {isDirty && <small class="muted">Your changes in the editor are saved too.</small>}
        <Button onClick={onClose}>Cancel</Button>
        <Button type="submit" kind="primary" disabled={saving.busy}>Save service</Button>
      </div>
    </form>
  );
}

function CacheForm({ service: { cache }, change }: FormProps): JSX.Element {
  return (
    <>
      <Check
        label="Keep the rows, and answer later queries from them"
        checked={cache !== false}
        onChange={(on) => change({ cache: on ? undefined : false })}
      />
      {cache !== false && (
        <div class="file-row">
          <AmountInput
            label="Keep for"
            hint="Such as 30s, 5m or 1d. Left empty, rows that come from a stream are not kept."
            placeholder="1h"
            value={typeof cache === "object" ? cache.duration : undefined}
            onChange={(duration) => change({ cache: duration === undefined ? undefined : { duration } })}
          />
        </div>
      )}
    </>
  );
}

function StreamingForm({ service: { streaming = {} }, step, change }: FormProps): JSX.Element {
  const { retain, rowsLimit, timeLimit, eventTime } = streaming;
  const edit = (part: Streaming): void => change({ streaming: { ...streaming, ...part } });
  const keep = (part: Streaming["retain"]): void => edit({ retain: { ...retain, ...part } });
  return (
    <>
      <div class="file-row">
        <AmountInput
          label="Retain rows"
          placeholder="1000000"
          value={retain?.rows}
          onChange={(rows) => keep({ rows })}
        />
        <AmountInput label="Retain for" placeholder="1h" value={retain?.time} onChange={(time) => keep({ time })} />
      </div>
      <div class="file-row">
        <AmountInput
          label="Most rows in a window"
          placeholder="no limit"
          value={rowsLimit}
          onChange={(rowsLimit) => edit({ rowsLimit })}
        />
        <AmountInput
          label="Longest window"
          placeholder="no limit"
          value={timeLimit}
          onChange={(timeLimit) => edit({ timeLimit })}
        />
      </div>
      <div class="file-row">
        <Choice
          label="Event time"
          hint="Enables event windows"
          none="none"
          value={eventTime?.field}
          choices={step?.columns.filter(({ type }) => type === "timestamp").map(({ name }) => name) ?? []}
          onChange={(field) => edit({ eventTime: field ? { ...eventTime, field } : undefined })}
        />
        {eventTime && (
          <AmountInput
            label="Lateness"
            placeholder="2s"
            value={eventTime.lateness}
            onChange={(lateness) => edit({ eventTime: { ...eventTime, lateness } })}
          />
        )}
      </div>
    </>
  );
}
