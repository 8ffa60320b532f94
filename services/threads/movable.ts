import { origins } from "../../engine/runner/readings.ts";
import type { CompiledTransformation, StepType } from "../../engine/step.ts";

/**
 * The steps that may run on a worker thread: they remember nothing from run to run, change nothing outside, and need
 * no connection, script, clock or log. A thread loads only those that it is given.
 */
export const MOVABLE_STEPS: ReadonlyMap<string, () => Promise<StepType>> = new Map(Object.entries({
  "abort": async () => (await import("../../steps/flow/abort.ts")).abort,
  "calculate": async () => (await import("../../steps/transform/calculate.ts")).calculate,
  "csv-input": async () => (await import("../../steps/files/csv_input.ts")).csvInput,
  "data-grid": async () => (await import("../../steps/source/data_grid.ts")).dataGrid,
  "distinct": async () => (await import("../../steps/aggregate/distinct.ts")).distinct,
  "excel-input": async () => (await import("../../steps/files/excel_input.ts")).excelInput,
  "fill-down": async () => (await import("../../steps/transform/fill_down.ts")).fillDown,
  "filter": async () => (await import("../../steps/transform/filter.ts")).filter,
  "generate-rows": async () => (await import("../../steps/source/generate_rows.ts")).generateRows,
  "group-by": async () => (await import("../../steps/aggregate/group_by.ts")).groupBy,
  "join": async () => (await import("../../steps/combine/join.ts")).join,
  "json-input": async () => (await import("../../steps/files/json_input.ts")).jsonInput,
  "lookup": async () => (await import("../../steps/combine/lookup.ts")).lookup,
  "merge-join": async () => (await import("../../steps/combine/merge_join.ts")).mergeJoin,
  "merge-sorted": async () => (await import("../../steps/combine/merge_sorted.ts")).mergeSorted,
  "parse-csv": async () => (await import("../../steps/parse/parse_csv.ts")).parseCsv,
  "parse-json": async () => (await import("../../steps/parse/parse_json.ts")).parseJson,
  "parse-properties": async () => (await import("../../steps/documents/parse_properties.ts")).parseProperties,
  "pass": async () => (await import("../../steps/flow/pass.ts")).pass,
  "pivot": async () => (await import("../../steps/reshape/pivot.ts")).pivot,
  "query-json": async () => (await import("../../steps/documents/query_json.ts")).queryJson,
  "query-xml": async () => (await import("../../steps/documents/query_xml.ts")).queryXml,
  "repeat-rows": async () => (await import("../../steps/reshape/repeat_rows.ts")).repeatRows,
  "rows-from-result": async () => (await import("../../steps/source/stream_input.ts")).rowsFromResult,
  "runs": async () => (await import("../../steps/aggregate/runs.ts")).runs,
  "select": async () => (await import("../../steps/transform/select.ts")).select,
  "sort": async () => (await import("../../steps/aggregate/sort.ts")).sort,
  "split-to-rows": async () => (await import("../../steps/reshape/split_to_rows.ts")).splitToRows,
  "sql": async () => (await import("../../steps/combine/sql.ts")).sql,
  "stream-input": async () => (await import("../../steps/source/stream_input.ts")).streamInput,
  "switch": async () => (await import("../../steps/transform/switch.ts")).switchStep,
  "union": async () => (await import("../../steps/combine/union.ts")).union,
  "unpivot": async () => (await import("../../steps/reshape/unpivot.ts")).unpivot,
}));

/** Whether all the steps of a run may move. One without an origin stands in for the definition's own, as for Spark. */
export function canMove({ steps }: CompiledTransformation, only?: ReadonlySet<string>): boolean {
  return steps.every(({ name, prepared }) => {
    if (only && !only.has(name)) return true;
    const written = origins.get(prepared)?.definition;
    const keepsTime = written?.type === "generate-rows" && written.options.rate !== undefined;
    return written !== undefined && MOVABLE_STEPS.has(written.type) && !keepsTime;
  });
}
