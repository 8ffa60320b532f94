import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import type { DashboardCheck } from "../../wire/dashboards.ts";
import { request } from "../api.ts";
import { YamlEditor } from "../editor/yaml_editor.tsx";
import { Button, Empty, Failure, Icon, Loading, Page, Tabs, useLoad } from "../ui/mod.ts";
import { dashboardPage } from "./addresses.ts";
import { Board } from "./board.tsx";
import { panelAt, withoutPanel, withPanel, withPanelMoved, type WrittenPanel } from "./document.ts";
import { FormDialog } from "./form_dialog.tsx";
import { PanelForm } from "./panel_form.tsx";
import { deleteDashboard, openDashboard, type Opened, saveDashboard } from "./storage.ts";

const TYPING_MS = 300;
const TABS = [{ id: "panels", label: "Panels" }, { id: "yaml", label: "YAML" }] as const;

/** Unsaved edits by the revision that they began from, so that a look at another view does not lose them. */
const drafts = new Map<string, string>();

export default function EditPage({ name }: { name: string }): JSX.Element {
  const { data, error, reload } = useLoad(() => openDashboard(name), [name]);
  if (data) return <Editor key={name} opened={data} />;
  return <Page title={name}>{error ? <Failure error={error} onRetry={reload} /> : <Loading />}</Page>;
}

function check(text: string): Promise<DashboardCheck> {
  return request("POST", "/api/dashboard/check", { text });
}

function Editor({ opened }: { opened: Opened }): JSX.Element {
  const { route } = useLocation(), { name, revision } = opened;
  const [text, setText] = useState(drafts.get(revision) ?? opened.text);
  const [tab, setTab] = useState<"panels" | "yaml">("panels");
  const [dialog, setDialog] = useState<"delete" | { index?: number }>(), close = (): void => setDialog(undefined);
  const [checked, setChecked] = useState<DashboardCheck & { text?: string }>({ problems: [] });
  const [error, setError] = useState<Error>();
  const isChanged = text !== opened.text, isTyping = useRef(false), { dashboard, problems } = checked;
  // Until then, the panels on show may not be those of the text.
  const isCurrent = checked.text === text && problems.length === 0;

  useEffect(() => {
    const stop = new AbortController(), { signal } = stop;
    drafts.set(revision, text);
    if (isChanged) addEventListener("beforeunload", (event) => event.preventDefault(), { signal });
    const timer = setTimeout(() =>
      check(text).then((answer) => {
        if (signal.aborted) return;
        setChecked((last) => ({ dashboard: last.dashboard, ...answer, text }));
        setError(undefined);
      }, setError), isTyping.current ? TYPING_MS : 0);
    return () => (stop.abort(), clearTimeout(timer));
  }, [text]);

  function change(next: string, { typed = false } = {}): void {
    isTyping.current = typed;
    setText(next);
  }

  function leave(to: string): void {
    drafts.delete(revision);
    route(to);
  }

  async function save(): Promise<void> {
    await saveDashboard(opened, text, revision);
    leave(dashboardPage((await check(text)).dashboard?.name ?? name));
  }

  async function applyPanel(panel: WrittenPanel, index?: number): Promise<void> {
    const next = withPanel(text, panel, index), [problem] = (await check(next)).problems;
    if (problem) throw new Error(problem.message);
    change(next);
    close();
  }

  function panelActions(index: number): JSX.Element {
    const action = (label: string, sign: string, onClick: () => void, isPossible = true): JSX.Element => (
      <Button
        class="quiet"
        title={label}
        aria-label={label}
        disabled={!isPossible}
        onClick={() => isCurrent && onClick()}
      >
        {sign}
      </Button>
    );
    const move = (by: number) => (): void => change(withPanelMoved(text, index, index + by));
    return (
      <div class="panel-actions">
        {action("Move earlier", "←", move(-1), index > 0 && !problems.length)}
        {action("Move later", "→", move(1), index < dashboard!.panels.length - 1 && !problems.length)}
        {action("Edit panel", "Edit", () => setDialog({ index }), !problems.length)}
        {action("Remove panel", "✕", () => change(withoutPanel(text, index)), !problems.length)}
      </div>
    );
  }

  if (!opened.file && !opened.own) {
    return (
      <Page title={name}>
        <Empty title="This dashboard is not yours to edit">
          <a href={dashboardPage(name)}>Open it</a> and choose Copy to make one of your own.
        </Empty>
      </Page>
    );
  }
  const actions = (
    <>
      <Button disabled={problems.length > 0} onClick={() => setDialog({})}>
        <Icon name="plus" />Add panel
      </Button>
      <Button kind="danger" onClick={() => setDialog("delete")}>Delete</Button>
      <Button onClick={() => leave(dashboardPage(name))}>{isChanged ? "Discard" : "Done"}</Button>
      <Button kind="primary" disabled={!isChanged} onClick={() => save().catch(setError)}>Save</Button>
    </>
  );
  return (
    <Page title={`Edit ${dashboard?.title ?? name}`} actions={actions}>
      <Tabs tabs={TABS} active={tab} onChange={(id) => setTab(id)} />
      {error && <Failure error={error} />}
      {tab === "yaml" && (
        <div class="dashboard-yaml">
          <YamlEditor
            value={text}
            onChange={(next) => change(next, { typed: true })}
            problems={problems.map(({ line = 1, column = 1, message }) => ({ line, column, message }))}
          />
        </div>
      )}
      {problems.length > 0 && (
        <Failure error={problems.map(({ line, message }) => `Line ${line}: ${message}`).join("\n")} />
      )}
      {dashboard && <Board dashboard={dashboard} actionsOf={panelActions} />}
      {dashboard?.panels.length === 0 && <Empty title="No panels yet">Choose Add panel, and give it a query.</Empty>}
      {typeof dialog === "object" && (
        <PanelForm
          panel={dialog.index === undefined ? undefined : panelAt(text, dialog.index)}
          onSubmit={(panel) => applyPanel(panel, dialog.index)}
          onClose={close}
        />
      )}
      {dialog === "delete" && (
        <FormDialog
          title="Delete dashboard"
          action="Delete"
          kind="danger"
          onSubmit={() => deleteDashboard(opened).then(() => leave("/dashboards"))}
          onClose={close}
        >
          <p>{opened.file ? `The file ${opened.file}` : `Your dashboard ${name}`} will be deleted for good.</p>
        </FormDialog>
      )}
    </Page>
  );
}
