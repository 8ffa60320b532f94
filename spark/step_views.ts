// Each step as views over those of its inputs.
import { columnsRead } from "../engine/expression.ts";
import { nodesOf, type Plan } from "../engine/plan.ts";
import type { Portable, PortableJson, PortablePlan, PortableSplit } from "../engine/portable.ts";
import type { CompiledStep } from "../engine/step.ts";
import { printCast } from "./casts.ts";
import { printExpression } from "./expression.ts";
import { jsonLayout } from "./parse_json.ts";
import { printPlan } from "./plan.ts";
import { firstFailure, java, refuse, sparkType, text, tuple } from "./sql_text.ts";
import { columnNames, named, Statement } from "./statement.ts";

/** Operators that are cheap to run again for each of their readers. */
const CHEAP: readonly Plan["kind"][] = ["scan", "values", "filter", "project"];

/** Where a step's views go. */
export interface StepWriter {
  readonly step: CompiledStep;
  readonly number: number;
  readonly timeZone: string;
  /** The view of each input; for a source, of what it reads. */
  readonly inputs: readonly string[];
  /** Gives the view's name. One that is `kept` is worked out once, and in full. */
  view(suffix: string, sql: string, kept?: boolean): string;
  /** Those that some step reads. */
  readonly ports: readonly string[];
  /** Gives the name by which the driver's functions can be called for this type. */
  returning(type: string): string;
}

export interface StepViews {
  /** By port; the main output has none. */
  readonly outputs: ReadonlyMap<string | undefined, string>;
  /** The input's rows, with why each is rejected, or NULL, in `failure`. */
  readonly checked?: string;
}

export function printStep(work: Portable, writer: StepWriter): StepViews {
  const { step: { prepared: { fields } }, inputs: [input], timeZone } = writer;
  switch (work.kind) {
    case "plan":
      return planViews(work, writer);
    case "json":
      return jsonViews(work, writer);
    case "split":
      return only(writer.view("", splitting(work, writer)));
    case "parent":
      return only(writer.view("", select([...named(work.columns.map((i) => `c${i}`)), "o"], input)));
    case "query": {
      const cells = fields.map(({ type }, i) => printCast(`c${i}`, "string", type, { timeZone }));
      const failure = firstFailure(
        ...cells.map(({ failure }, i) =>
          failure && `concat(${text(`Field ${JSON.stringify(fields[i].name)}: `)}, ${failure})`
        ),
        "CAST(NULL AS STRING)",
      );
      const columns = [...named(cells.map(({ value }) => value)), `${failure} AS failure`, "o"];
      const checked = writer.view("_checked", select(columns, numbered(input)), true);
      return only(writer.view("", select([...columnNames(fields), "o"], passed(checked))), checked);
    }
    default:
      return refuse("it never ends");
  }
}

export function select(columns: readonly string[], from: string): string {
  return `SELECT ${columns.join(", ")} FROM ${from}`;
}

export function numbered(source: string): string {
  return `(SELECT *, monotonically_increasing_id() AS o FROM ${source})`;
}

function passed(checked: string): string {
  return `${checked} WHERE failure IS NULL`;
}

function only(view: string, checked?: string): StepViews {
  return { outputs: new Map([[undefined, view]]), checked };
}

function planViews({ checked: values = [], plan, ports = {} }: PortablePlan, writer: StepWriter): StepViews {
  const { step: { input }, timeZone, number } = writer, checking = new Statement(timeZone, number);
  const printed = values.map((value) => printExpression(value, checking.scope()));
  const inputs = [...writer.inputs], failure = firstFailure(...printed.map(({ failure }) => failure));
  let checked: string | undefined;
  if (values.length > 0) {
    // A value that reads an earlier one begins a new table.
    let table = inputs[0], columns: string[] = [], first = input.length;
    printed.forEach(({ value }, i) => {
      if (Math.max(...columnsRead([values[i]])) >= first) {
        [table, columns, first] = [checking.select(["*", ...columns], table), [], input.length + i];
      }
      columns.push(`${value} AS c${input.length + i}`);
    });
    table = checking.select(["*", ...columns], table);
    const sql = checking.query(failure ? checking.select(["*", `${failure} AS failure`], table) : table);
    inputs[0] = writer.view("_checked", sql, sql.includes("samovar_"));
    if (failure) inputs[0] = `(${select(["*"], passed(checked = inputs[0]))})`;
  }
  const read = writer.ports.map((port) =>
    [port, Object.hasOwn(ports, port) ? ports[port] : refuse(`the port ${port}`)] as const
  );
  const outputs = [[undefined, plan] as const, ...read].map(([port, each], i) => {
    const statement = new Statement(timeZone, number);
    const sql = statement.query(printPlan(statement, each, (table) => inputs[Number(table)]));
    const isKept = sql.includes("raise_error") || nodesOf(each).some(({ kind }) => !CHEAP.includes(kind));
    return [port, writer.view(i > 0 ? `_port${i}` : "", sql, isKept)] as const;
  });
  return { outputs: new Map(outputs), checked };
}

function jsonViews(work: PortableJson, writer: StepWriter): StepViews {
  const { source, passing, position, fields } = work, { step, inputs, timeZone } = writer, { input } = step;
  const types = fields.map(({ type }, i) => `v${i}: ${sparkType(type)}`).join(", ");
  const parse = writer.returning(`ARRAY<STRUCT<failure: STRING, ${types}>>`);
  const rows = `${parse}('Json.rows', struct(${text(jsonLayout(work, timeZone))}, c${source}))`;
  // A batch from Kafka lies in its order, so a plain number will do, by which Spark groups much faster.
  const isBatch = step.from.length === 1 && step.from[0].step.type === "stream-input";
  const order = isBatch ? "monotonically_increasing_id()" : tuple("o", "item");
  // Only a rejected row needs its message.
  const own = columnNames(input).map((name, i) => passing.includes(i) ? name : `IF(r.failure IS NULL, NULL, ${name})`);
  const from = `${inputs[0]} LATERAL VIEW posexplode(${rows}) AS item, r`;
  const checked = writer.view("_checked", select([...named(own), "r.*", `${order} AS o`], from), true);
  const columns = passing.map((i) => `c${i}`).toSpliced(position, 0, ...fields.map((_, i) => `v${i}`));
  return only(writer.view("", select([...named(columns), "o"], passed(checked))), checked);
}

function splitting({ source, target, separator, trim }: PortableSplit, writer: StepWriter): string {
  const { step: { input, prepared: { fields } }, inputs } = writer, columns = columnNames(input);
  columns[target] = trim ? java("Texts.trim", "string", "piece") : "piece";
  if (columns.length < fields.length) columns.push("item + 1L");
  const pieces = `${writer.returning("ARRAY<STRING>")}('Texts.split', struct(c${source}, ${text(separator)}))`;
  const from = `${inputs[0]} LATERAL VIEW OUTER posexplode(${pieces}) AS item, piece`;
  return select([...named(columns), `${tuple("o", "item")} AS o`], from);
}
