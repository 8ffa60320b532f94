import { Prec } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import type { JSX } from "preact";
import { useLocation } from "preact-iso/router";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { FunctionsResponse, ServiceJson, ServicesResponse } from "../../wire/http.ts";
import { isAdmin, request } from "../api.ts";
import { Connect } from "../connect/connect.tsx";
import { AddToDashboard } from "../dashboards/add_to_dashboard.tsx";
import { CodeEditor } from "../editor/code_editor.tsx";
import { Button, Card, Empty, Failure, Loading, Page, useLoad } from "../ui/mod.ts";
import { addressOf, type Draft, draftOf, parameterNames, queryOf, selfContained } from "./draft.ts";
import { Output } from "./output.tsx";
import { QueryOptions } from "./query_options.tsx";
import { ServicePanel } from "./service_panel.tsx";
import { sqlLanguage } from "./sql_language.ts";
import { isBusy, useExecution } from "./use_execution.ts";
import "./workbench.css";

export default function Workbench(): JSX.Element {
  const { url } = useLocation();
  const { data, error, reload } = useLoad(() => request<ServicesResponse>("GET", "/api/services"), [url], {
    everyMs: 5000,
  });
  // Once it is open, a service that goes away for a moment must not take the query with it.
  const opened = useMemo<{ service?: ServiceJson }>(() => ({}), [url]);
  const search = new URLSearchParams(location.search), asked = search.get("service");
  opened.service ??= asked === null
    ? data?.services.find(({ kind }) => kind === "streaming") ?? data?.services[0]
    : data?.services.find(({ name }) => name.toLowerCase() === asked.toLowerCase());
  if (data && opened.service) return <Bench key={url} services={data.services} first={opened.service} />;
  return (
    <Page title="Workbench">
      {error ? <Failure error={error} onRetry={reload} /> : data ? <NoService asked={asked} /> : <Loading />}
    </Page>
  );
}

function NoService({ asked }: { asked: string | null }): JSX.Element {
  return (
    <Card>
      <Empty title={asked === null ? "No services to query" : `You have no service named ${asked}`}>
        {asked !== null
          ? <a class="button" href="/workbench">Choose another</a>
          : isAdmin()
          ? <a class="button primary" href="/new-stream">New stream</a>
          : "An admin can give your role access to one."}
      </Empty>
    </Card>
  );
}

function Bench({ services, first }: { services: ServiceJson[]; first: ServiceJson }): JSX.Element {
  const [chosen, setChosen] = useState(first);
  const service = services.find(({ name }) => name === chosen.name) ?? chosen;
  const [draft, setDraft] = useState(() => draftOf(first, new URLSearchParams(location.search)));
  const [dialog, setDialog] = useState<"connect" | "dashboard">();
  const { execution, execute, stop, clear } = useExecution();
  const form = useRef<HTMLFormElement>(null), query = queryOf(draft, services);

  const functions = useLoad(() => request<FunctionsResponse>("GET", "/api/functions"), []).data?.functions;
  const extensions = useMemo(() => [
    sqlLanguage(service, services, functions ?? []),
    EditorView.lineWrapping,
    Prec.highest(keymap.of([{ key: "Mod-Enter", run: () => (form.current!.requestSubmit(), true) }])),
  ], [service.name, JSON.stringify(services.map(({ name, columns }) => [name, columns])), functions]);

  useEffect(() => {
    // Browsers limit how often a page may change its address.
    const timer = setTimeout(() => {
      if (location.pathname === "/workbench") history.replaceState(null, "", addressOf(draft) + location.hash);
    }, 300);
    return () => clearTimeout(timer);
  }, [draft]);

  const change = (changed: Partial<Draft>): void => setDraft((last) => ({ ...last, ...changed }));
  function choose(next: ServiceJson): void {
    clear();
    setChosen(next);
    setDraft(draftOf(next));
  }
  const error = execution?.query.sql === draft.sql ? execution.error : undefined;
  const actions = (
    <>
      <Button onClick={() => setDialog("connect")}>Connect</Button>
      <Button onClick={() => form.current!.reportValidity() && setDialog("dashboard")}>Add to dashboard</Button>
    </>
  );
  return (
    <Page title="Workbench" actions={actions}>
      <div class="workbench-top card">
        <ServicePanel service={service} services={services} onChoose={choose} />
        <form ref={form} onSubmit={(event) => (event.preventDefault(), execute(query))}>
          <CodeEditor
            label="SQL"
            value={draft.sql}
            onChange={(sql) => change({ sql })}
            extensions={extensions}
            problems={error?.line ? [error] : []}
          />
          <div class="workbench-controls">
            <QueryOptions
              draft={draft}
              streaming={service.kind === "streaming"}
              parameterNames={parameterNames(draft.sql, services)}
              onChange={change}
            />
            <div class="actions">
              <Button kind="primary" type="submit" title="Ctrl+Enter or ⌘+Enter">Execute</Button>
              <Button disabled={!isBusy(execution)} onClick={stop}>Stop</Button>
            </div>
          </div>
        </form>
      </div>
      <Output
        execution={execution}
        streaming={service.kind === "streaming"}
        onPreview={() => form.current!.reportValidity() && execute(query, { preview: true })}
      />
      {dialog === "connect" && <Connect service={service} onClose={() => setDialog(undefined)} />}
      {dialog === "dashboard" && (
        <AddToDashboard
          sql={selfContained(query)}
          window={query.window}
          onClose={() => setDialog(undefined)}
        />
      )}
    </Page>
  );
}
