import { quoted, SamovarError } from "../engine/errors.ts";
import type { Portable } from "../engine/portable.ts";
import { DefinitionProblems } from "../engine/problems.ts";
import type { CompiledStep, CompiledTransformation } from "../engine/step.ts";

/** The steps and options that `portable` is known to account for. Any other is refused, so that none is ignored. */
const ON_SPARK = new Map(Object.entries({
  "calculate": ["fields"],
  "select": ["fields"],
  "filter": ["where"],
  "switch": ["cases"],
  "pass": [],
  "parse-json": ["field", "fields", "each"],
  "split-to-rows": ["field", "separator", "as", "position", "trim"],
  "pivot": ["by", "field", "values", "aggregate"],
  "unpivot": ["fields", "nameField", "valueField", "skipNulls"],
  "group-by": ["by", "aggregates"],
  "sort": ["by"],
  "distinct": ["by"],
  "join": ["with", "kind", "keys", "condition", "prefix"],
  "lookup": ["table", "keys", "fields", "nullsMatch", "match"],
  "union": [],
  "sql": ["sql"],
  "table-input": ["connection", "sql", "fields", "variables"],
  "stream-input": ["fields", "otherwise"],
}) as [string, string[]][]);

/** Files are on this host, and a run's writes are committed together, so these hand rows to Spark or take its rows. */
const HOST_SOURCES = ["data-grid", "csv-input", "json-input"];
const HOST_SINKS = ["csv-output", "json-output", "table-output", "kafka-producer", "log", "abort"];
const ONLY_IN_RUNS = ["table-input", "rows-from-result", "rows-to-result"];

export interface SparkStep {
  readonly step: CompiledStep;
  readonly work: Portable;
  /** Steps of one stage share an application. A new one begins after rows have come back to this host. */
  readonly stage: number;
}

/** The steps that run on Spark, in order. */
export type Placement = ReadonlyMap<CompiledStep, SparkStep>;

export function cannotRun({ definition }: CompiledTransformation, step: CompiledStep, why: string): SamovarError {
  const place = definition.steps.find(({ name }) => name === step.name)?.locate(["type"]);
  return new SamovarError("not_supported", `Step ${quoted(step.name)} cannot run on Spark: ${why}`, { place });
}

/** When only checking, no database is asked, and its queries are left on this host. */
export async function place(
  compiled: CompiledTransformation,
  { isChild, offline }: { isChild: boolean; offline?: boolean },
): Promise<Placement> {
  const placement = new Map<CompiledStep, SparkStep>(), problems: SamovarError[] = [];
  /** For each step, the first stage that can read it. */
  const ready = new Map<CompiledStep, number>();
  const onHost = [...HOST_SOURCES, ...HOST_SINKS, ...isChild ? [] : ONLY_IN_RUNS];
  for (const step of compiled.steps) {
    const { type, from, prepared } = step,
      refuse = (why: string): number => problems.push(cannotRun(compiled, step, why));
    const isUnknown = offline && type === "table-input";
    const known = isUnknown || (type === "stream-input" && !isChild) ? undefined : ON_SPARK.get(type);
    const work = known && await prepared.portable?.();
    const { options } = compiled.definition.steps.find(({ name }) => name === step.name)!;
    const other = work && Object.keys(options).find((option) => !known.includes(option) && options[option] !== false);
    if (other) refuse(`its option ${quoted(other)} works only on the local engine`);
    const stage = Math.max(0, ...from.map((hop) => ready.get(hop.step)! + Number(!work && placement.has(hop.step))));
    ready.set(step, stage);
    if (work) placement.set(step, { step, work, stage });
    const readsOutput = from.some((hop) => HOST_SINKS.includes(hop.step.type));
    if (work && isChild && readsOutput) refuse("in a stream's child, only outputs can follow an output step");
    if (work || isUnknown || onHost.includes(type)) continue;
    refuse(
      type === "table-input"
        ? "JDBC cannot read this query exactly; in a stream's child it must be a plain SELECT without parameters"
        : `${type} steps run only on the local engine`,
    );
  }
  if (problems.length > 0) throw new DefinitionProblems(problems);
  return placement;
}
