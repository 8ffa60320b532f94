import { origins } from "../../engine/runner/readings.ts";
import type { CompiledTransformation } from "../../engine/step.ts";

/**
 * The steps that may run on a worker thread: they remember nothing from run to run, change nothing outside, and need
 * no connection, script, clock or log.
 */
export const MOVABLE_STEPS: ReadonlySet<string> = new Set([
  "abort",
  "calculate",
  "csv-input",
  "data-grid",
  "distinct",
  "excel-input",
  "fill-down",
  "filter",
  "generate-rows",
  "group-by",
  "join",
  "json-input",
  "lookup",
  "merge-join",
  "merge-sorted",
  "parse-csv",
  "parse-json",
  "parse-properties",
  "pass",
  "pivot",
  "query-json",
  "query-xml",
  "repeat-rows",
  "rows-from-result",
  "runs",
  "select",
  "sort",
  "split-to-rows",
  "sql",
  "stream-input",
  "switch",
  "union",
  "unpivot",
]);

/** Whether all the steps of a run may move. One without an origin stands in for the definition's own, as for Spark. */
export function canMove({ steps }: CompiledTransformation, only?: ReadonlySet<string>): boolean {
  return steps.every(({ name, prepared }) => {
    if (only && !only.has(name)) return true;
    const written = origins.get(prepared)?.definition;
    const keepsTime = written?.type === "generate-rows" && written.options.rate !== undefined;
    return written !== undefined && MOVABLE_STEPS.has(written.type) && !keepsTime;
  });
}
