import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { isAdmin } from "../api.ts";
import { Failure, Loading, StatusBadge, useLoad } from "../ui/mod.ts";
import { loadRun } from "./load_run.ts";
import { Moment } from "./moment.tsx";
import { durationOf, formatElapsed, pathOf, type Run } from "./run.ts";
import { RunControls } from "./run_controls.tsx";

/** A stream has a child for every batch, which would bury the runs below it. */
const MAX_UNFOLDED = 10;

interface TreeProps {
  runs: readonly Run[];
  /** With it, an admin gets the controls of each run. */
  onChange?: () => void;
}

/** A table of runs, each of which unfolds to its children. */
export function RunTree({ runs, onChange }: TreeProps): JSX.Element {
  const steer = isAdmin() ? onChange : undefined;
  return (
    <div class="ops-scroll">
      <table class="run-tree">
        <thead>
          <tr>
            <th>Run</th>
            <th class="run-status">Status</th>
            <th class="ops-wide run-started">Started</th>
            <th class="ops-wide numeric run-duration">Duration</th>
            <th class="ops-wide run-user">By</th>
            {steer && <th class="run-controls" aria-label="Controls" />}
          </tr>
        </thead>
        <tbody>{runs.map((run) => <Branch key={run.id} run={run} depth={0} onChange={steer} />)}</tbody>
      </table>
    </div>
  );
}

interface BranchProps {
  run: Run;
  depth: number;
  onChange?: () => void;
}

function Branch({ run, depth, onChange }: BranchProps): JSX.Element {
  const [open, setOpen] = useState(false);
  const { name, kind, runCount = 1, subject, error } = run;
  return (
    <>
      <tr>
        <td>
          <div class="run-name" style={{ paddingLeft: indentOf(depth) }}>
            <button
              type="button"
              class="run-fold"
              aria-expanded={open}
              aria-label={`Children of ${name}`}
              onClick={() => setOpen(!open)}
            />
            <div>
              <a href={pathOf(run)}>{name}</a>{" "}
              <span class="ops-aside">
                {[kind, runCount > 1 && `${runCount.toLocaleString()} runs`, subject].filter(Boolean).join(" · ")}
              </span>
              <div class="ops-narrow muted">
                <Moment at={run.startedAt} />
              </div>
              {error && <div class="run-reason">{error.message}</div>}
            </div>
          </div>
        </td>
        <td>
          <StatusBadge status={run.status} />
        </td>
        <td class="ops-wide">
          <Moment at={run.startedAt} />
        </td>
        <td class="ops-wide numeric">{formatElapsed(durationOf(run, Date.now()))}</td>
        <td class="ops-wide">{run.user}</td>
        {onChange && <td class="run-controls">{depth === 0 && <RunControls run={run} onChange={onChange} />}</td>}
      </tr>
      {open && <Children run={run} depth={depth + 1} onChange={onChange} />}
    </>
  );
}

function Children({ run, depth, onChange }: BranchProps): JSX.Element {
  const { data, error, reload } = useLoad(() => loadRun(run.id), [run.id, run.status], {
    everyMs: run.endedAt ? undefined : 3000,
  });
  const note = (content: ComponentChildren): JSX.Element => (
    <tr>
      <td colSpan={onChange ? 6 : 5}>
        <div class="muted run-note" style={{ paddingLeft: indentOf(depth + 1) }}>{content}</div>
      </td>
    </tr>
  );
  if (!data) return note(error ? <Failure error={error} onRetry={reload} /> : <Loading />);
  if (data.children.length === 0) return note("It has started no other runs.");
  const shown = data.children.slice(-MAX_UNFOLDED);
  return (
    <>
      {data.children.length > shown.length && note(<a href={pathOf(run)}>Earlier children</a>)}
      {shown.map((child) => <Branch key={child.id} run={child} depth={depth} onChange={onChange} />)}
    </>
  );
}

function indentOf(depth: number): string {
  return `${depth * 22}px`;
}
