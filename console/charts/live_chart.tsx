import type { JSX } from "preact";
import { DEFAULT_POINTS } from "../../wire/dashboards.ts";
import { Failure, Loading } from "../ui/mod.ts";
import type { Source } from "./follow.ts";
import { StaleBadge, useResults } from "./use_results.tsx";
import { Visual } from "./visual.tsx";

/** Follows a query's windows as lines, beginning with those that are retained. */
export function LiveChart({ sql, window, parameters }: Pick<Source, "sql" | "window" | "parameters">): JSX.Element {
  const results = useResults({ sql, window, parameters, points: DEFAULT_POINTS }), { table, history, error } = results;
  return (
    <div class="chart-frame">
      <StaleBadge {...results} />
      {error
        ? <Failure error={error} />
        : table
        ? <Visual type="timeseries" table={table} history={history} />
        : <Loading />}
    </div>
  );
}
