import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { NodeJson, OutlineJson, PreviewResponse, StepRequest } from "../../wire/files.ts";
import type { ServicesResponse } from "../../wire/http.ts";
import type { RunStepJson } from "../../wire/runs.ts";
import { request } from "../api.ts";
import { Connect } from "../connect/connect.tsx";
import { ResultGrid } from "../grid/result_grid.tsx";
import { ActionDialog } from "../ui/action_dialog.tsx";
import { Button, Card, Empty, Failure, StatusBadge, useLoad } from "../ui/mod.ts";
import { pageOf } from "./file_api.ts";
import { ServiceDialog } from "./service_dialog.tsx";
import { withoutService } from "./service_edits.ts";

const COUNTERS = ["input", "read", "written", "output", "rejected", "errors", "ms"] as const;

interface Editing {
  text: string;
  isDirty: boolean;
  /** The outline is that of the text as it is now. */
  isCurrent: boolean;
  publish(text: string): Promise<void>;
}

export interface StepPanelProps {
  path: string;
  outline: OutlineJson;
  node: NodeJson;
  counters?: RunStepJson;
  /** Absent for a file that cannot be edited here. */
  editing?: Editing;
}

export function StepPanel(props: StepPanelProps): JSX.Element {
  const { path, editing, outline, node, counters } = props, isStep = outline.kind === "transformation";
  const isChild = outline.services.length === 0 && outline.nodes.some(({ type }) => type === "stream-input");
  const [previews, setPreviews] = useState(0);
  return (
    <Card
      title={node.name}
      actions={
        <>
          {node.file && <a class="button" href={pageOf(node.file)}>Open {node.file.split("/").at(-1)}</a>}
          {isStep && <Button onClick={() => setPreviews(previews + 1)}>Preview rows</Button>}
        </>
      }
    >
      <div class="file-form">
        <p class="muted">{node.type}, at line {node.line}</p>
        {counters && (
          <dl class="step-counters">
            {COUNTERS.map((name) => (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{counters[name].toLocaleString("en")}</dd>
              </div>
            ))}
          </dl>
        )}
        {isStep && !isChild && <Services {...props} />}
        {previews > 0 && <Preview key={previews} path={path} text={editing?.text} step={node.name} />}
      </div>
    </Card>
  );
}

function Services({ path, outline, node, editing }: StepPanelProps): JSX.Element {
  const [open, setOpen] = useState<{ dialog: "form" | "connect" | "delete"; name?: string }>();
  const published = useLoad(() => request<ServicesResponse>("GET", "/api/services"), [], { everyMs: 3000 });
  const liveOf = (name?: string): ServicesResponse["services"][number] | undefined =>
    published.data?.services.find((service) => service.name === name);
  const close = (): void => (setOpen(undefined), published.reload());
  const connecting = open?.dialog === "connect" && liveOf(open.name);
  return (
    <>
      {outline.services.filter(({ step }) => step === node.name).map(({ name }) => {
        const live = liveOf(name);
        return (
          <div key={name} class="step-service">
            <strong>{name}</strong>
            {published.data && <StatusBadge status={live?.status ?? "not published"} />}
            <div class="actions">
              {live && <a class="button" href={`/workbench?${new URLSearchParams({ service: name })}`}>Test</a>}
              {live && <Button onClick={() => setOpen({ dialog: "connect", name })}>Connect</Button>}
              {editing && (
                <>
                  <Button disabled={!editing.isCurrent} onClick={() => setOpen({ dialog: "form", name })}>Edit</Button>
                  <Button
                    kind="danger"
                    disabled={!editing.isCurrent}
                    onClick={() => setOpen({ dialog: "delete", name })}
                  >
                    Delete
                  </Button>
                </>
              )}
            </div>
            {live?.reason && <small class="muted">{live.reason}</small>}
          </div>
        );
      })}
      {editing && (
        <div class="actions">
          <Button disabled={!editing.isCurrent} onClick={() => setOpen({ dialog: "form" })}>New service</Button>
        </div>
      )}
      {editing && open?.dialog === "form" && (
        <ServiceDialog
          draft={{ path, text: editing.text }}
          step={node.name}
          name={open.name}
          isDirty={editing.isDirty}
          publish={editing.publish}
          onClose={close}
        />
      )}
      {connecting && <Connect service={connecting} onClose={close} />}
      {editing && open?.dialog === "delete" && (
        <ActionDialog
          verb="Delete"
          danger
          title={`Delete the service ${open.name}?`}
          action={() => editing.publish(withoutService(editing.text, open.name!))}
          onClose={close}
        >
          Queries and dashboards that read it will fail. The steps stay.
          {editing.isDirty && " Your changes in the editor are saved too."}
        </ActionDialog>
      )}
    </>
  );
}

function Preview({ path, text, step }: StepRequest): JSX.Element {
  const { data, error, reload } = useLoad(
    () => request<PreviewResponse>("POST", "/api/file/preview", { path, text, step }),
    [],
  );
  if (error) return <Failure error={error} onRetry={reload} />;
  if (!data) return <div class="loading" role="status">Waiting for rows, with output steps off…</div>;
  const { rows, more, notes } = data;
  return (
    <div class="step-preview">
      {notes.map((note) => <Failure key={note} error={note} />)}
      {rows.length === 0 ? <Empty title={more ? "No rows arrived while it listened" : "This step gives no rows"} /> : (
        <>
          <small class="muted">{more ? "The first" : "All"} {rows.length === 1 ? "row" : `${rows.length} rows`}</small>
          <ResultGrid {...data} />
        </>
      )}
    </div>
  );
}
