import type { Element } from "../../element.ts";
import type { KettleField } from "../../fields.ts";
import { column, nullOf } from "../../sql.ts";
import type { KettleStep, Lowering, Rows } from "../../step.ts";
import { plain } from "../../text.ts";
import { AGGREGATES, refuseNullSettings, rowCount, RUNNING_AGGREGATES } from "./aggregates.ts";
import { withRuns } from "./keys.ts";
import {
  counterField,
  grouped,
  listedFields,
  namedAfter,
  type Result,
  windowed,
  withGroupResults,
  workingField,
} from "./pieces.ts";

const NOTES = [
  "The `KETTLE_AGGREGATION_…` settings are not read.",
  "In a .ktr, the mean of BigNumbers has at least 16 digits.",
];

export const groupBy: KettleStep = {
  ids: ["GroupBy"],
  title: "Group by",
  becomes: ["runs", "group-by"],
  notes: NOTES,
  inert: ["ignore_aggregate", "add_linenr", "give_back_row"],
  lower(step) {
    const input = step.input(), keys = listedFields(step, input, "group/field/name");
    if (step.xml.flag("all_rows")) return withAllRows(step, input, keys);
    if (keys.length === 0) return totals(step, aggregatesOf(step, input, [], keys, groupByResult), keys);
    const number = workingField("run", [...input.fields, ...resultNames(step)]);
    const { rows, results } = aggregatesOf(
      step,
      withRuns(step, input, keys, { number }),
      [number],
      keys,
      groupByResult,
    );
    // A key may be listed twice.
    const all = [...namedAfter([], keys.map((key): Result => [key, `last(${column(key)})`])), ...results.map(asTotal)];
    const whenEmpty = step.xml.flag("give_back_row") ? "row" : undefined;
    return step.select(grouped(step, rows, [number], all, { whenEmpty }), all.map(([field]) => field));
  },
};

export const memoryGroupBy: KettleStep = {
  ids: ["MemoryGroupBy"],
  title: "Memory group by",
  becomes: ["group-by"],
  notes: [
    ...NOTES,
    "Groups come in the order that they first appear.",
    "A descending sort before it does not swap the minimum and the maximum.",
  ],
  groupsBy: (xml) => xml.flag("give_back_row") ? [] : xml.all("group/field/name"),
  lower(step) {
    const input = step.input(), keys = listedFields(step, input, "group/field/name");
    return totals(step, aggregatesOf(step, input, keys, keys), keys);
  },
};

interface Aggregation {
  /** With what the results need. */
  readonly rows: Rows;
  readonly results: readonly { readonly result: Result; readonly isRunning: boolean }[];
}

/** Group by counts no distinct values as NULL. */
function allRowsResult(type: string, [field, sql]: Result): Result {
  return [field, type === "COUNT_DISTINCT" ? `NULLIF(${sql}, 0)` : sql];
}

/** In a row for each group, only a value that is picked keeps its mask. */
function groupByResult(type: string, [field, sql]: Result): Result {
  return allRowsResult(type, [
    /^(MIN|MAX|FIRST|LAST)/.test(type) ? field : { name: field.name, type: field.type },
    sql,
  ]);
}

/** Kettle fills in a running aggregate only when it passes all rows. */
function asTotal({ result: [field, sql], isRunning }: Aggregation["results"][number]): Result {
  return [field, isRunning ? nullOf(field) : sql];
}

function totals(step: Lowering, { rows, results }: Aggregation, keys: readonly KettleField[]): Rows {
  const givesRow = step.xml.flag("give_back_row") ?? false;
  const whenEmpty = givesRow === (keys.length === 0) ? undefined : givesRow ? "row" : "nothing";
  return grouped(step, rows, keys, results.map(asTotal), { whenEmpty });
}

function withAllRows(step: Lowering, input: Rows, keys: readonly KettleField[]): Rows {
  const taken = [...input.fields, ...resultNames(step)];
  const lineName = step.xml.flag("add_linenr") ? step.xml.text("linenr_fieldname") : undefined;
  const position = counterField(lineName ?? "position", taken), number = workingField("run", [...taken, position]);
  const runs = withRuns(step, input, keys, { number, position });
  const { rows, results } = aggregatesOf(step, runs, [number], input.fields, allRowsResult);
  const those = (running: boolean): Result[] =>
    results.filter(({ isRunning }) => isRunning === running).map(({ result }) => result);
  const all = windowed(step, withGroupResults(step, runs, number, those(false), rows), those(true), number, position);
  return step.select(all, [...input.fields, ...results.map(({ result }) => result[0]), ...lineName ? [position] : []]);
}

function entriesOf(step: Lowering): Element[] {
  return step.xml.all("fields/field").filter((entry) => entry.text("aggregate"));
}

function resultNames(step: Lowering): KettleField[] {
  return entriesOf(step).map((entry) => ({ name: entry.required("aggregate"), type: "string" }));
}

/** `groups` tell one group from another, and the results are named to follow the fields `before`. Running
 * aggregates go by the input's last field. */
function aggregatesOf(
  step: Lowering,
  input: Rows,
  groups: readonly KettleField[],
  before: readonly KettleField[],
  adapt = (_type: string, result: Result): Result => result,
): Aggregation {
  refuseNullSettings(step);
  let rows = input;
  const types = entriesOf(step).map((entry) => entry.required("type").trim().toUpperCase());
  const results = entriesOf(step).map((entry, i) => {
    const name = entry.required("aggregate");
    if (types[i] === "COUNT_ANY") return rowCount(name);
    const aggregate = entry.child("type").choice({ ...AGGREGATES, ...RUNNING_AGGREGATES });
    const field = step.field(input, entry.child("subject"));
    const isFirstOfValue = (): string => {
      const seen = workingField("occurrence", rows.fields), by = [...groups, field].map(({ name }) => plain(name));
      rows = step.add("sequence", rows, { field: seen.name, by, perBatch: true }, [...rows.fields, seen]);
      return `${column(seen)} = 1`;
    };
    return adapt(
      types[i],
      aggregate({
        field,
        name,
        value: entry.child("valuefield"),
        groups,
        order: input.fields.at(-1)!,
        isHop: step.file.isHop,
        isFirstOfValue,
      }),
    );
  });
  return {
    rows,
    results: namedAfter(before, results).map((result, i) => ({
      result,
      isRunning: Object.hasOwn(RUNNING_AGGREGATES, types[i]),
    })),
  };
}

export const analyticQuery: KettleStep = {
  ids: ["AnalyticQuery"],
  title: "Analytic query",
  becomes: ["runs", "sql"],
  lower(step) {
    const input = step.input(), keys = listedFields(step, input, "group/field/name");
    const results = namedAfter(
      input.fields,
      entriesOf(step).map((entry): Result => {
        const field = step.field(input, entry.child("subject"));
        const call = entry.child("type").choice({ LEAD: "lead", LAG: "lag" }), rows = entry.integer("valuefield") ?? 0;
        if (rows < 0) throw entry.child("valuefield").unsupported("A negative number of rows");
        return [{ ...field, name: entry.required("aggregate") }, `${call}(${column(field)}, ${rows}) OVER w`];
      }),
    );
    const fields = [...input.fields, ...results.map(([field]) => field)];
    const number = workingField("run", fields), position = workingField("position", fields);
    return step.select(
      windowed(step, withRuns(step, input, keys, { number, position }), results, number, position),
      fields,
    );
  },
};
