import type { JSX } from "preact";
import { useLocation } from "preact-iso/router";
import { useState } from "preact/hooks";
import type { FileKind, FilesResponse } from "../../wire/files.ts";
import { request } from "../api.ts";
import { ActionDialog } from "../ui/action_dialog.tsx";
import { Button, Card, Empty, Failure, Loading, Page, useLoad } from "../ui/mod.ts";
import { pageOf } from "./file_api.ts";
import { Choice, TextInput } from "./inputs.tsx";
import { Problems } from "./problems.tsx";
import "./files.css";

const STARTERS = {
  transformation: `steps:
  - name: rows
    type: data-grid
    fields: { device: string, temp: number }
    rows:
      - [press, 61.5]
      - [oven, 182]
`,
  job: `entries:
  - { name: greet, type: log, message: Hello }
`,
} satisfies Partial<Record<FileKind, string>>;

export default function FilesPage(): JSX.Element {
  const { data, error, reload } = useLoad(() => request<FilesResponse>("GET", "/api/files"), [], { everyMs: 5000 });
  const [creating, setCreating] = useState(false);
  const actions = (
    <>
      <Button onClick={() => setCreating(true)}>New file</Button>
      <a class="button primary" href="/new-stream">New stream</a>
    </>
  );
  return (
    <Page title="Files" actions={actions}>
      {error && <Failure error={error} onRetry={reload} />}
      {!data ? !error && <Loading /> : (
        <Card>
          {data.files.length === 0
            ? <Empty title="The project has no files yet">Begin with a new stream, or a new file.</Empty>
            : <FileTable {...data} />}
        </Card>
      )}
      {creating && <NewFile onClose={() => setCreating(false)} />}
    </Page>
  );
}

function FileTable({ files }: FilesResponse): JSX.Element {
  return (
    <table class="file-table">
      <thead>
        <tr>
          <th>File</th>
          <th>Kind</th>
          <th>Services</th>
        </tr>
      </thead>
      <tbody>
        {files.map(({ path, kind, services, problems }) => (
          <tr key={path}>
            <td>
              <a href={pageOf(path)}>{path}</a>
              <Problems problems={problems} within={path} />
            </td>
            <td class="muted">{kind}</td>
            <td>{services.join(", ")}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function NewFile({ onClose }: { onClose(): void }): JSX.Element {
  const [kind, setKind] = useState<keyof typeof STARTERS>("transformation"), [given, setGiven] = useState("");
  const { route } = useLocation();
  async function create(): Promise<void> {
    const stem = given.trim().replace(/\.ya?ml$/i, ""), path = `${stem}.yaml`, name = stem.split("/").at(-1)!;
    const text = `${kind}: ${/^[a-z][\w-]*$/i.test(name) ? name : JSON.stringify(name)}\n${STARTERS[kind]}`;
    await request("PUT", "/api/file", { path, text, revision: null });
    route(pageOf(path));
  }
  return (
    <ActionDialog title="New file" verb="Create" action={create} onClose={onClose}>
      <div class="file-row">
        <TextInput label="Path" placeholder="plant/devices.yaml" required value={given} onChange={setGiven} />
        <Choice
          label="Kind"
          value={kind}
          choices={Object.keys(STARTERS)}
          onChange={(to) => setKind(to as typeof kind)}
        />
      </div>
    </ActionDialog>
  );
}
