import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useLocation, useRoute } from "preact-iso/router";
import type { RunStepJson } from "../../wire/runs.ts";
import { isAdmin } from "../api.ts";
import { Button, Card, Empty, Page, StatusBadge, useLoad } from "../ui/mod.ts";
import { loadRun } from "./load_run.ts";
import { LoadedView } from "./loaded_view.tsx";
import { Moment } from "./moment.tsx";
import { durationOf, formatElapsed, isActive, pathOf, type Run, type RunDetail } from "./run.ts";
import { RunControls } from "./run_controls.tsx";
import { RunLog } from "./run_log.tsx";
import { RunTree } from "./run_tree.tsx";
import { StartDialog } from "./start_dialog.tsx";
import "./operations.css";

const COUNTS = {
  input: "Input",
  read: "Read",
  written: "Written",
  output: "Output",
  rejected: "Rejected",
  errors: "Errors",
};

export default function RunPage(): JSX.Element {
  const { id } = useRoute().params;
  return <RunView key={id} id={id} />;
}

function RunView({ id }: { id: string }): JSX.Element {
  const { route } = useLocation(), [follows, setFollows] = useState(false), [starting, setStarting] = useState(false);
  const load = useLoad(() => loadRun(id), [id], { everyMs: follows ? 1000 : undefined }), run = load.data;
  useEffect(() => setFollows(run !== undefined && isActive(run) && !run.fromMart), [run]);
  const changed = (now: Run): void => now.id === id ? load.reload() : route(pathOf(now));
  const actions = run && isAdmin() && !run.parent && !run.fromMart && (
    isActive(run) || run.kind === "stream"
      ? <RunControls run={run} onChange={changed} />
      : <Button onClick={() => setStarting(true)}>Run again</Button>
  );
  return (
    <Page title={run?.name ?? "Run"} actions={actions}>
      <LoadedView load={load}>
        {(run) => (
          <>
            <Summary run={run} />
            <Card title={run.kind === "job" ? "Entries" : "Steps"}>
              {run.steps.length > 0 ? <Steps steps={run.steps} /> : <Empty title="No timings have been recorded" />}
            </Card>
            <Card title={run.parent ? "Log of the whole run" : "Log"}>
              {run.fromMart
                ? <Empty title="This server has no log of this run">The mart keeps counts, timings and errors.</Empty>
                : <RunLog id={id} />}
            </Card>
            {run.children.length > 0 && (
              <Card title="Children" actions={<span class="muted">{run.childCount.toLocaleString()} in all</span>}>
                <RunTree runs={run.children.toReversed()} />
              </Card>
            )}
            {starting && <StartDialog file={run.file} onClose={() => setStarting(false)} />}
          </>
        )}
      </LoadedView>
    </Page>
  );
}

function Summary({ run }: { run: RunDetail }): JSX.Element {
  const { parent, runCount = 1, error } = run;
  const facts = {
    Status: <StatusBadge status={run.status} />,
    Kind: run.kind,
    Started: <Moment at={run.startedAt} />,
    Duration: formatElapsed(durationOf(run, Date.now())),
    By: run.user,
    File: <code>{run.file}</code>,
    Batch: run.subject,
    Runs: runCount > 1 && runCount.toLocaleString(),
    "Part of": parent && <ParentLink id={parent} />,
  };
  return (
    <Card>
      <dl class="run-facts">
        {Object.entries(facts).filter(([, value]) => value).map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      {error && (
        <div class="run-failure">
          <strong>{error.step === undefined ? "Failed" : `Failed in ${error.step}`}</strong>
          <div>{error.message}</div>
        </div>
      )}
    </Card>
  );
}

function ParentLink({ id }: { id: string }): JSX.Element {
  const { data } = useLoad(() => loadRun(id), [id]);
  return <a href={pathOf({ id })}>{data?.name ?? "Its parent"}</a>;
}

function Steps({ steps }: { steps: readonly RunStepJson[] }): JSX.Element {
  const longest = Math.max(1, ...steps.map(({ ms }) => ms));
  const counts = Object.keys(COUNTS) as (keyof typeof COUNTS)[];
  const toneOf = (count: string, value: number): string =>
    value === 0 ? "muted" : count === "errors" || count === "rejected" ? "ops-bad" : "";
  return (
    <div class="ops-scroll">
      <table>
        <thead>
          <tr>
            <th>Name</th>
            <th>Time busy</th>
            {counts.map((count) => <th key={count} class="numeric">{COUNTS[count]}</th>)}
          </tr>
        </thead>
        <tbody>
          {steps.map((step) => (
            <tr key={step.name}>
              <td>
                {step.name} <span class="ops-aside">{step.type}</span>
              </td>
              <td>
                <div class="step-time">
                  <span class="numeric">{formatElapsed(step.ms)}</span>
                  <div>
                    <div style={{ width: `${100 * step.ms / longest}%` }} />
                  </div>
                </div>
              </td>
              {counts.map((count) => (
                <td key={count} class={`numeric ${toneOf(count, step[count])}`}>{step[count].toLocaleString()}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
