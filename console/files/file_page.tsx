import type { JSX } from "preact";
import { useLocation } from "preact-iso/router";
import { useEffect, useRef, useState } from "preact/hooks";
import type { CheckFileResponse, FileJson, FileProblemJson, SaveFileResponse } from "../../wire/files.ts";
import { request } from "../api.ts";
import { YamlEditor } from "../editor/yaml_editor.tsx";
import { ActionDialog, useAction } from "../ui/action_dialog.tsx";
import { Button, CopyButton, Failure, Loading, Page, useLoad } from "../ui/mod.ts";
import { fileRoute } from "./file_api.ts";
import { Flow } from "./flow.tsx";
import { KettlePage } from "./kettle_page.tsx";
import { Problems } from "./problems.tsx";
import "./files.css";

const CHECK_AFTER_MS = 350;

interface Edit {
  readonly saved: FileJson;
  readonly text: string;
}

/** Edits that are not saved, by path. They outlast a visit to another view. */
const unsaved = new Map<string, Edit>();
addEventListener("beforeunload", (event) => unsaved.size > 0 && event.preventDefault());

export default function FilePage({ path }: { path: string }): JSX.Element {
  return /\.ya?ml$/i.test(path) ? <YamlPage path={path} /> : <KettlePage path={path} />;
}

function YamlPage({ path }: { path: string }): JSX.Element {
  const [round, setRound] = useState(0);
  const { data, error, reload } = useLoad(() => request<FileJson>("GET", fileRoute({ path })), [path, round]);
  const discard = (): void => (unsaved.delete(path), setRound(round + 1));
  const edit = unsaved.get(path) ?? (data && { saved: data, text: data.text });
  if (edit) return <FileView key={`${round} ${path}`} path={path} first={edit} discard={discard} />;
  return <Page title={path}>{error ? <Failure error={error} onRetry={reload} /> : <Loading />}</Page>;
}

/** The server's view of a text, a moment after typing stops. The last graph stays while the text is broken. */
function useCheck(path: string, text: string): Partial<CheckFileResponse> & { isCurrent: boolean; error?: Error } {
  const [checked, setChecked] = useState<Partial<CheckFileResponse> & { drawn?: string; error?: Error }>();
  useEffect(() => {
    let isLate = false;
    const timer = setTimeout(async () => {
      const next = await request<CheckFileResponse>("POST", "/api/file/check", { path, text })
        .then(
          (answer) => ({ ...answer, ...answer.outline && { drawn: text }, error: undefined }),
          (error) => ({ error }),
        );
      if (!isLate) setChecked((last) => ({ ...last, ...next }));
    }, checked ? CHECK_AFTER_MS : 0);
    return () => (isLate = true, clearTimeout(timer));
  }, [text]);
  return { ...checked, isCurrent: checked?.drawn === text };
}

function FileView({ path, first, discard }: { path: string; first: Edit; discard(): void }): JSX.Element {
  const [edit, setEdit] = useState(first), { saved, text } = edit, isDirty = text !== saved.text;
  const [aftermath, setAftermath] = useState<FileProblemJson[]>(), [deleting, setDeleting] = useState(false);
  const { problems = [], outline, isCurrent, error: unchecked } = useCheck(path, text);
  const [isOutdated, setOutdated] = useState(false);
  const saving = useAction(), { route } = useLocation(), latest = useRef(edit);

  function update(next: Edit): void {
    setEdit(latest.current = next);
    if (next.text === next.saved.text) unsaved.delete(path);
    else unsaved.set(path, next);
  }

  async function publish(next: string): Promise<void> {
    const body = { path, text: next, revision: saved.revision };
    const { problems, ...file } = await request<SaveFileResponse>("PUT", "/api/file", body).catch((error) => {
      setOutdated(error.code === "conflict");
      throw error;
    });
    // What was typed while it was being saved stays.
    update({ saved: file, text: latest.current.text === text ? file.text : latest.current.text });
    setAftermath(problems);
  }

  function save(): void {
    if (isDirty && !saving.busy) saving.attempt(() => publish(text));
  }

  function saveByKey(event: KeyboardEvent): void {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    save();
  }

  async function remove(): Promise<void> {
    await request("DELETE", fileRoute({ path, revision: saved.revision }));
    unsaved.delete(path);
    route("/files");
  }

  const actions = (
    <>
      <span class="muted" role="status">{isDirty ? "Not saved" : aftermath && "Published"}</span>
      {isDirty
        ? <Button onClick={discard}>Discard changes</Button>
        : <Button kind="danger" onClick={() => setDeleting(true)}>Delete file</Button>}
      <Button kind="primary" disabled={!isDirty || saving.busy} onClick={save}>Save</Button>
    </>
  );
  const editor = (
    <div class="file-editor" onKeyDown={saveByKey}>
      <YamlEditor
        value={text}
        onChange={(text) => update({ saved: latest.current.saved, text })}
        problems={problems.filter((problem) => problem.path === path)}
      />
      {unchecked && <Failure error={unchecked} />}
      <Problems problems={problems.length > 0 || isDirty ? problems : aftermath ?? []} within={path} />
      {text.includes("HIDDEN_SECRET_") && (
        <small class="muted">
          Each HIDDEN_SECRET stands for a secret in the file, which is kept unless you replace it.
        </small>
      )}
    </div>
  );
  return (
    <Page title={path} actions={actions}>
      {isDirty && saving.problem && <Failure error={saving.problem} />}
      {isOutdated && (
        <div class="actions">
          <span>Nothing was overwritten. The file has changed; reloading it discards your changes.</span>
          <CopyButton text={text} />
          <Button onClick={discard}>Reload</Button>
        </div>
      )}
      <div class="file-view">
        {outline && <Flow path={path} outline={outline} editing={{ text, isDirty, isCurrent, publish }} />}
        {editor}
      </div>
      {deleting && (
        <ActionDialog
          title={`Delete ${path}?`}
          verb="Delete"
          danger
          action={remove}
          onClose={() => setDeleting(false)}
        >
          The file is removed from the project, and whatever it defines stops.
        </ActionDialog>
      )}
    </Page>
  );
}
