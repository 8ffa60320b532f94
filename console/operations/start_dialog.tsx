import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import type { FileJson, FilesResponse } from "../../wire/files.ts";
import type { StartRunRequest } from "../../wire/runs.ts";
import { request } from "../api.ts";
import { Failure, Field, useLoad } from "../ui/mod.ts";
import { ActionDialog } from "../ui/action_dialog.tsx";
import { LoadedView } from "./loaded_view.tsx";
import { pathOf, type Run } from "./run.ts";

const GROUPS = { job: "Jobs", transformation: "Transformations" };
/** Keeps a parameter's field from hiding a property of its form, such as `elements`. */
const PREFIX = "parameter:";

type Declared = [name: string, { default?: unknown; description?: unknown } | null];

/** Starts a job or a transformation, and goes to its run. An empty `file` leaves the choice open. */
export function StartDialog({ file: first, onClose }: { file: string; onClose(): void }): JSX.Element {
  const { route } = useLocation(), [file, setFile] = useState(first);
  const project = useLoad(() => request<FilesResponse>("GET", "/api/files"), []);
  const declared = useLoad(() => parametersOf(file), [file]);
  async function start(form: FormData): Promise<void> {
    const given = [...form].filter(([, value]) => value !== "");
    const parameters = Object.fromEntries(given.map(([name, value]) => [name.slice(PREFIX.length), String(value)]));
    route(pathOf(await request<Run>("POST", "/api/runs", { file, parameters } satisfies StartRunRequest)));
  }
  return (
    <ActionDialog title="Start a run" verb="Run" action={start} onClose={onClose}>
      <Field label="Job or transformation">
        <select required value={file} onChange={(event) => setFile(event.currentTarget.value)}>
          <option value="">Choose one</option>
          {Object.entries(GROUPS).map(([group, label]) => (
            <optgroup key={group} label={label}>
              {project.data?.files.filter(({ kind }) => kind === group).map(({ path, name }) => (
                <option key={path} value={path}>{name} ({path})</option>
              ))}
            </optgroup>
          ))}
        </select>
      </Field>
      {project.error && <Failure error={project.error} onRetry={project.reload} />}
      <LoadedView load={declared}>
        {(parameters) =>
          parameters.map(([name, about]) => (
            <Field key={`${file} ${name}`} label={name} hint={String(about?.description ?? "")}>
              <input name={PREFIX + name} placeholder={String(about?.default ?? "")} autoComplete="off" />
            </Field>
          ))}
      </LoadedView>
    </ActionDialog>
  );
}

async function parametersOf(path: string): Promise<Declared[]> {
  if (path === "") return [];
  const { text } = await request<FileJson>("GET", `/api/file?${new URLSearchParams({ path })}`);
  const { parse } = await import("yaml");
  return Object.entries(parse(text, { schema: "failsafe" })?.parameters ?? {});
}
