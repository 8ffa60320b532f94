import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { ReplayResponse } from "../../wire/http.ts";
import { client, isAdmin, request } from "../api.ts";
import { Button, Card, Empty, Page, useLoad } from "../ui/mod.ts";
import { ActionDialog } from "../ui/action_dialog.tsx";
import { Pager, Search, useFilters } from "./filters.tsx";
import { LoadedView } from "./loaded_view.tsx";
import { Moment } from "./moment.tsx";
import { MAX_MESSAGE, readRejects, type Reject, type RejectSummary } from "./rejects.ts";
import "./operations.css";

export default function RejectedPage(): JSX.Element {
  const filters = useFilters(), { page, values: { service = "", search = "" } } = filters;
  const load = useLoad(() => readRejects(client, { service, search, page }), [service, search, page]);
  const [replaying, setReplaying] = useState<string>(), [outcome, setOutcome] = useState<string>();
  async function replay(name: string): Promise<void> {
    const { replayed, left } = await request<ReplayResponse>(
      "POST",
      `/api/services/${encodeURIComponent(name)}/replay`,
    );
    const rest = left > 0 ? `; ${left.toLocaleString()} could not be` : "";
    setOutcome(
      `${name}: ${replayed.toLocaleString()} sent through again${rest}. Refresh to see any that failed again.`,
    );
    load.reload();
  }
  return (
    <Page title="Rejected rows" actions={<Button onClick={load.reload}>Refresh</Button>}>
      {outcome && <p class="ops-notice" role="status">{outcome}</p>}
      <LoadedView load={load}>
        {({ services, rows, hasOlder }) =>
          services.length === 0
            ? (
              <Card>
                <Empty
                  title={isAdmin() ? "Nothing is rejected" : "Nothing is rejected in the services that you may read"}
                >
                  A message that a stream cannot handle is listed here with its reason, and the stream goes on.
                </Empty>
              </Card>
            )
            : (
              <>
                <Services services={services} onReplay={setReplaying} />
                <Card title="Rows, newest first">
                  <div class="ops-filters">
                    <select
                      aria-label="Service"
                      value={service}
                      onChange={(event) => filters.set({ service: event.currentTarget.value })}
                    >
                      <option value="">Any service</option>
                      {[...new Set([...services.map((each) => each.service), service])].filter(Boolean)
                        .map((name) => <option key={name} value={name}>{name}</option>)}
                    </select>
                    <Search filters={filters} label="Step, reason or message" />
                  </div>
                  {rows.length > 0
                    ? (
                      <ul class="rejects">
                        {rows.map((row, i) => <RejectItem key={`${row.at} ${i}`} reject={row} />)}
                      </ul>
                    )
                    : <Empty title="No row fits these filters" />}
                  <Pager filters={filters} hasOlder={hasOlder} />
                </Card>
              </>
            )}
      </LoadedView>
      {replaying !== undefined && (
        <ActionDialog
          title={`Replay ${replaying}?`}
          verb="Replay"
          action={() => replay(replaying)}
          onClose={() => setReplaying(undefined)}
        >
          <p>
            All of its replayable messages go through the whole transformation again, as new rows. If a message gave
            several rows and only some were rejected, the others are repeated.
          </p>
        </ActionDialog>
      )}
    </Page>
  );
}

function Services({ services, onReplay }: { services: RejectSummary[]; onReplay(name: string): void }): JSX.Element {
  return (
    <Card title="By service">
      <div class="ops-scroll">
        <table>
          <thead>
            <tr>
              <th>Service</th>
              <th class="numeric">Listed</th>
              <th class="numeric ops-wide">Replayable</th>
              <th class="numeric ops-wide">Latest</th>
              {isAdmin() && <th aria-label="Controls" />}
            </tr>
          </thead>
          <tbody>
            {services.map(({ service, listed, replayable, latest }) => (
              <tr key={service}>
                <td class="ops-text">
                  <a href={`/rejected?${new URLSearchParams({ service })}`}>{service}</a>
                </td>
                <td class="numeric">{listed.toLocaleString()}</td>
                <td class="numeric ops-wide">{replayable.toLocaleString()}</td>
                <td class="numeric ops-wide">
                  <Moment at={latest} />
                </td>
                {isAdmin() && (
                  <td>
                    <div class="action-buttons">
                      {replayable > 0 && <Button onClick={() => onReplay(service)}>Replay</Button>}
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

function RejectItem(
  { reject: { service, step, reason, at, message, length, replayable } }: { reject: Reject },
): JSX.Element {
  return (
    <li>
      <div class="ops-text">{reason}</div>
      <div class="muted ops-text">
        <Moment at={at} /> · {service} · {step}
        {!replayable && " · not replayable"}
        {length! > MAX_MESSAGE &&
          ` · the first ${MAX_MESSAGE.toLocaleString()} of ${length!.toLocaleString()} characters`}
      </div>
      {message && <pre>{message}</pre>}
    </li>
  );
}
