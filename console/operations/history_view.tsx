import type { JSX } from "preact";
import { client } from "../api.ts";
import { Button, Card, Empty, useLoad } from "../ui/mod.ts";
import { Pager, Search, useFilters } from "./filters.tsx";
import { readHistory } from "./history.ts";
import { LoadedView } from "./loaded_view.tsx";
import { STATUS_LABELS } from "./run.ts";
import { RunTree } from "./run_tree.tsx";

/** Not refreshed on a timer, because each reading is itself recorded in the mart. */
export function HistoryView(): JSX.Element {
  const filters = useFilters(), { page, values: { search = "", status = "" } } = filters;
  const load = useLoad(() => readHistory(client, { search, status, page }), [search, status, page]);
  return (
    <Card title="Every run in the mart" actions={<Button onClick={load.reload}>Refresh</Button>}>
      <div class="ops-filters">
        <select
          aria-label="Status"
          value={status}
          onChange={(event) => filters.set({ status: event.currentTarget.value })}
        >
          <option value="">Any status</option>
          {Object.entries(STATUS_LABELS).map(([value, label]) => <option key={value} value={value}>{label}</option>)}
        </select>
        <Search filters={filters} label="Name" />
      </div>
      <LoadedView load={load}>
        {({ runs, hasOlder }) => (
          <>
            {runs.length > 0
              ? <RunTree runs={runs} />
              : (
                <Empty title={search || status ? "No run fits these filters" : "No runs yet"}>
                  The mart records the runs of streams, jobs, queries and the command line.
                </Empty>
              )}
            <Pager filters={filters} hasOlder={hasOlder} />
          </>
        )}
      </LoadedView>
    </Card>
  );
}
