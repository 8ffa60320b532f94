import { quoted } from "../engine/errors.ts";
import { columnsRead, type Expression } from "../engine/expression.ts";
import { traceColumn } from "../engine/runner/trace.ts";
import type { CompiledTransformation, FiniteStep, PushedFilter, SourceColumn } from "../engine/step.ts";
import { type Field, fieldIndex } from "../engine/types.ts";
import { toText } from "../engine/values/convert.ts";
import type { ServiceSpec } from "./service_spec.ts";
import { stepNamed } from "./steps.ts";
import type { Parameters, Test } from "./tables.ts";

/** The values that `field = literal` terms give to parameters. One that the caller has set is left alone. */
export function pushedParameters(
  spec: ServiceSpec,
  fields: readonly Field[],
  conditions: readonly Expression[],
  given: Parameters,
): Parameters {
  const pushed = new Map<string, string>();
  for (const { field, parameter, format, enabled } of spec.parameterPushdown) {
    if (!enabled || Object.hasOwn(given, parameter)) continue;
    const value = conditions.map((term) => equalTo(term, fieldIndex(fields, field))).find((text) => text !== undefined);
    if (value !== undefined) pushed.set(parameter, format.replace(/%[s%]/g, (mark) => mark === "%s" ? value : "%"));
  }
  return Object.fromEntries(pushed);
}

function equalTo(term: Expression, column: number): string | undefined {
  const sides = term.kind === "call" && term.name === "="
    ? term.operands
    : term.kind === "in"
    ? [term.operand, ...term.list]
    : [];
  const literal = sides.find((side) => side.kind === "literal");
  const names = sides.length === 2 && sides.some((side) => side.kind === "column" && side.index === column);
  return names && literal && literal.value !== null ? toText(literal.value, literal.type) : undefined;
}

export interface PushedQuery {
  /** By step and parameter. */
  readonly filters: ReadonlyMap<string, ReadonlyMap<string, PushedFilter>>;
  /** The service keeps at least the rows for which all of these are true. */
  readonly conditions: readonly Expression[];
}

/** As much of the conditions as each source can apply itself. */
export async function pushedQuery(
  spec: ServiceSpec,
  compiled: CompiledTransformation,
  conditions: readonly Expression[],
  warn: (message: string) => void,
  test?: Test,
): Promise<PushedQuery> {
  const filters = new Map<string, Map<string, PushedFilter>>(), used = new Set<Expression>();
  for (const { step, parameter, fields, enabled } of spec.queryPushdown) {
    if (!enabled) continue;
    const pushdown = (stepNamed(compiled, step).prepared as FiniteStep).pushdown!;
    const columns = sourceColumns(compiled, spec.step, step, fields);
    const operands = conditions.filter((term) => [...columnsRead([term])].some((column) => columns.has(column)));
    const whole: Expression = operands.length === 1 ? operands[0] : { kind: "and", type: "boolean", operands };
    const unusable = (name: string, reason: string): void =>
      warn(
        `${spec.name}: queryPushdown cannot use ${quoted(name)}, so step ${quoted(step)} reads more rows: ${reason}`,
      );
    const filter = operands.length ? await pushdown.translate(whole, columns, unusable) : undefined;
    if (filter) {
      filters.set(step, (filters.get(step) ?? new Map()).set(parameter, filter));
      for (const term of operands) used.add(term);
    }
    test?.optimized({
      kind: "query-pushdown",
      service: spec.name,
      step,
      parameter,
      before: pushdown.describe(new Map()),
      after: pushdown.describe(new Map(filter && [[parameter, filter]])),
    });
  }
  return { filters, conditions: [...used] };
}

/** The author's mapping, or else every column that comes from the source unchanged. */
function sourceColumns(
  compiled: CompiledTransformation,
  serviceStep: string,
  source: string,
  mapping: ReadonlyMap<string, string> | undefined,
): Map<number, SourceColumn> {
  const step = stepNamed(compiled, serviceStep), { fields } = step.prepared;
  if (mapping) return new Map(Array.from(mapping, ([column, name]) => [fieldIndex(fields, column), { name }]));
  return new Map(fields.flatMap((_, column): [number, SourceColumn][] => {
    const field = traceColumn(step, column, source);
    return field === undefined ? [] : [[column, { field }]];
  }));
}
