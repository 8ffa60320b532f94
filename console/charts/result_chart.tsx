import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Table } from "../../client/types.d.ts";
import { Visual } from "./visual.tsx";

/** Lines if the result has a time to go along, or else bars. */
export function ResultChart({ columns, rows }: Table): JSX.Element {
  const table = useMemo(() => ({ columns, rows }), [columns, rows]);
  return (
    <div class="chart-frame">
      <Visual type="timeseries" table={table} />
    </div>
  );
}
