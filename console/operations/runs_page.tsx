import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import type { OverviewResponse } from "../../wire/overview.ts";
import type { RunsResponse } from "../../wire/runs.ts";
import { isAdmin, request } from "../api.ts";
import { Button, Card, Empty, Page, Tabs, useLoad } from "../ui/mod.ts";
import { HistoryView } from "./history_view.tsx";
import { LoadedView } from "./loaded_view.tsx";
import { Moment } from "./moment.tsx";
import { splitCurrent } from "./run.ts";
import { RunTree } from "./run_tree.tsx";
import { StartDialog } from "./start_dialog.tsx";
import "./operations.css";

const TABS = [{ id: "server", label: "This server" }, { id: "history", label: "History" }];

export default function RunsPage(): JSX.Element {
  const { query, route } = useLocation(), [starting, setStarting] = useState<string>();
  const view = query.view === "history" ? "history" : "server";
  return (
    <Page title="Runs" actions={isAdmin() && <Button kind="primary" onClick={() => setStarting("")}>Run…</Button>}>
      <Tabs tabs={TABS} active={view} onChange={(id) => route(id === "history" ? "/runs?view=history" : "/runs")} />
      {view === "history" ? <HistoryView /> : <ServerRuns onStart={setStarting} />}
      {starting !== undefined && <StartDialog file={starting} onClose={() => setStarting(undefined)} />}
    </Page>
  );
}

function ServerRuns({ onStart }: { onStart(file: string): void }): JSX.Element {
  const load = useLoad(() => request<RunsResponse>("GET", "/api/runs"), [], { everyMs: 2000 });
  return (
    <LoadedView load={load}>
      {({ runs, schedules }) => {
        const { current, ended } = splitCurrent(runs);
        return (
          <>
            <Unwell />
            <Card title="Streams and runs under way">
              {current.length > 0
                ? <RunTree runs={current} onChange={load.reload} />
                : <Empty title="Nothing is running">The project has no stream, and no job is under way.</Empty>}
            </Card>
            {schedules.length > 0 && <Schedules schedules={schedules} onStart={onStart} />}
            <Card title="Ended">
              {ended.length > 0 ? <RunTree runs={ended} /> : (
                <Empty title="No run has ended since the server started">
                  Earlier ones are in the <a href="/runs?view=history">history</a>.
                </Empty>
              )}
            </Card>
          </>
        );
      }}
    </LoadedView>
  );
}

/** A stream's run goes on while its broker is down or its batches fail, so the run's status does not tell. */
function Unwell(): JSX.Element {
  const { data } = useLoad(() => request<OverviewResponse>("GET", "/api/overview"), [], { everyMs: 2000 });
  return (
    <>
      {data?.services.filter(({ status }) => status === "degraded" || status === "failed").map((service) => (
        <p key={service.name} class="ops-notice" data-status={service.status}>
          <strong>{service.name} is {service.status === "failed" ? "down" : "degraded"}.</strong> {service.reason}
        </p>
      ))}
    </>
  );
}

function Schedules(
  { schedules, onStart }: Pick<RunsResponse, "schedules"> & { onStart(file: string): void },
): JSX.Element {
  return (
    <Card title="Schedules">
      <div class="ops-scroll">
        <table>
          <thead>
            <tr>
              <th>Job</th>
              <th class="ops-wide">Schedule</th>
              <th>Next</th>
              {isAdmin() && <th aria-label="Controls" />}
            </tr>
          </thead>
          <tbody>
            {schedules.map(({ name, file, schedule, timeZone, next }) => (
              <tr key={file}>
                <td class="ops-text">{name}</td>
                <td class="ops-wide">
                  <code>{schedule}</code> <span class="muted">{timeZone}</span>
                </td>
                <td>{next ? <Moment at={next} /> : "Never"}</td>
                {isAdmin() && (
                  <td>
                    <div class="action-buttons">
                      <Button onClick={() => onStart(file)}>Run now</Button>
                    </div>
                  </td>
                )}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Card>
  );
}
