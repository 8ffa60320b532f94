import type { JSX } from "preact";
import { useLocation } from "preact-iso/router";
import { Card, StatusBadge, useLoad } from "../ui/mod.ts";
import { latestRecordedRun, latestRun } from "./file_api.ts";
import { Graph } from "./graph.tsx";
import { StepPanel, type StepPanelProps } from "./step_panel.tsx";

/** A file's graph with its latest run, and the chosen step. */
export function Flow(props: Omit<StepPanelProps, "node" | "counters">): JSX.Element {
  const { outline, path } = props, { query, route, path: page } = useLocation();
  const live = useLoad(() => latestRun(path, outline.parents), [path], { everyMs: 1000 });
  const isUnlisted = !live.loading && !live.data;
  const recorded = useLoad(async () => isUnlisted ? await latestRecordedRun(path, outline.name) : undefined, [
    isUnlisted,
  ]);
  const run = live.data ?? recorded.data;
  const node = outline.nodes.find(({ name }) => name === (query.step ?? outline.services[0]?.step)) ??
    outline.nodes.at(outline.kind === "job" ? 0 : -1)!;
  const status = run
    ? (
      <>
        <a href={`/runs/${run.id}`}>{run.parent ? "Latest child run" : "Latest run"}</a>
        <StatusBadge status={run.status} />
      </>
    )
    : <span class="muted">No recent run</span>;
  return (
    <>
      <Card title={`${outline.kind === "job" ? "Job" : "Transformation"} ${outline.name}`} actions={status}>
        <Graph
          outline={outline}
          steps={run?.steps}
          selected={node.name}
          onSelect={(step) => route(`${page}?${new URLSearchParams({ step })}`, true)}
        />
      </Card>
      <StepPanel {...props} key={node.name} node={node} counters={run?.steps.find(({ name }) => name === node.name)} />
    </>
  );
}
