// The plans that say what the relational steps do, for another engine.
import { type Expression, mapOperands } from "../engine/expression.ts";
import { type AggregateCall, DEFAULT_FRAME, mapInputs, type Plan, type WindowCall } from "../engine/plan.ts";
import type { PortablePlan } from "../engine/portable.ts";
import type { Field, Value } from "../engine/types.ts";
import { castTo, columnsOf, condition, isNull, literal } from "../sql/build.ts";
import { scanOf } from "./plan.ts";

function projected(input: Plan, fields: readonly Field[], expressions: readonly Expression[]): Plan {
  return { kind: "project", fields, input, expressions };
}

function filtered(input: Plan, predicate: Expression): Plan {
  return { kind: "filter", fields: input.fields, input, predicate };
}

function fieldsOf(values: readonly Pick<Field, "type">[]): Field[] {
  return values.map(({ type }) => ({ name: "", type }));
}

/** The first input with its checked values after it. */
function scanWith(input: readonly Field[], checked: readonly Expression[]): Plan {
  return scanOf([...input, ...fieldsOf(checked)]);
}

/** Sets one column after another. */
export function portableCalculation(
  input: readonly Field[],
  fields: readonly Field[],
  stages: readonly { readonly index: number; readonly value: Expression }[],
): PortablePlan {
  const current = columnsOf(input);
  const resolved = (node: Expression): Expression =>
    node.kind === "column" ? current[node.index] : mapOperands(node, resolved);
  const checked = stages.map(({ index, value }, i) => {
    const stage = resolved(value);
    current[index] = { kind: "column", type: value.type, index: input.length + i };
    return stage;
  });
  return { kind: "plan", checked, plan: projected(scanWith(input, checked), fields, current) };
}

export function portableSelection(input: readonly Field[], checked: readonly Expression[]): PortablePlan {
  return { kind: "plan", checked, plan: checkedColumns(input, checked) };
}

/** `plan` scans the `operands`, which are over the input's columns that it `reads`. */
export function portableGrouping(
  input: readonly Field[],
  { plan, operands, reads }: { plan: Plan; operands: readonly Expression[]; reads: readonly number[] },
): PortablePlan {
  const resolved = (node: Expression): Expression =>
    node.kind === "column" ? { ...node, index: reads[node.index] } : mapOperands(node, resolved);
  const checked = operands.map(resolved);
  const rewrite = (node: Plan): Plan =>
    node.kind === "scan" ? checkedColumns(input, checked) : mapInputs(node, rewrite);
  return { kind: "plan", checked, plan: rewrite(plan) };
}

function checkedColumns(input: readonly Field[], checked: readonly Expression[]): Plan {
  const scan = scanWith(input, checked);
  return projected(scan, fieldsOf(checked), columnsOf(scan.fields).slice(input.length));
}

/** Sends a row to the main output where `choice` is 0, to the first port where it is 1, and so on. */
export function portableRouting(input: readonly Field[], choice: Expression, ports: readonly string[]): PortablePlan {
  const scan = scanWith(input, [choice]), chosen = columnsOf(scan.fields).at(-1)!;
  const output = (i: number): Plan =>
    projected(filtered(scan, condition("=", chosen, literal("integer", i))), input, columnsOf(input));
  const plans = Object.fromEntries(ports.map((port, i) => [port, output(i + 1)]));
  return { kind: "plan", checked: [choice], plan: output(0), ports: plans };
}

export function portableFilter(input: readonly Field[], when: Expression): PortablePlan {
  const branches = [{ when, then: literal("integer", 0) }];
  return portableRouting(input, { kind: "case", type: "integer", branches, otherwise: literal("integer", 1) }, [
    "else",
  ]);
}

/** The keys, and then the values in the first row that has them, or the last. */
function firstRows(input: Plan, keys: readonly Expression[], values: readonly Expression[], name = "first"): Plan {
  const aggregates = values.map((value): AggregateCall => ({
    name,
    type: value.type,
    operands: [value],
    distinct: false,
  }));
  return { kind: "aggregate", fields: fieldsOf([...keys, ...values]), input, keys, aggregates };
}

/** Adds each row's number in its partition. */
function withRowNumber(input: Plan, partition: readonly Expression[]): Plan {
  const call: WindowCall = { name: "row_number", type: "integer", operands: [], distinct: false, frame: DEFAULT_FRAME };
  return { kind: "window", fields: [...input.fields, ...fieldsOf([call])], input, partition, order: [], calls: [call] };
}

export function portableDistinct(fields: readonly Field[], keys: readonly number[], otherPort: string): PortablePlan {
  const columns = columnsOf(fields),
    by = keys.map((key) => columns[key]),
    first = firstRows(scanOf(fields), by, columns);
  const numbered = withRowNumber(withRowNumber(scanOf(fields), []), by);
  const input = filtered(numbered, condition(">", columnsOf(numbered.fields).at(-1)!, literal("integer", 1)));
  const order = [{ column: fields.length, descending: false, nullsFirst: false }];
  return {
    kind: "plan",
    plan: projected(first, fields, columnsOf(first.fields).slice(keys.length)),
    ports: { [otherPort]: projected({ kind: "sort", fields: input.fields, input, keys: order }, fields, columns) },
  };
}

function leftJoin(left: Plan, right: Plan, keys: readonly Expression[], nullsMatch = false): Plan {
  const fields = [...left.fields, ...right.fields],
    pairs = keys.map((left, i) => ({ left, right: columnsOf(right.fields)[i], nullsMatch }));
  return { kind: "join", type: "left", fields, left, right, keys: pairs, columns: [...fields.keys()] };
}

/** With `missingPort`, the rows without a match go there. */
export function portableLookup(
  [input, table]: readonly (readonly Field[])[],
  keys: readonly { readonly left: Expression; readonly right: Expression }[],
  added: readonly { readonly column: number; readonly fallback: Value }[],
  { missingPort, match, nullsMatch }: { missingPort?: string; match: "first" | "last"; nullsMatch: boolean },
): PortablePlan {
  const values = added.map(({ column }) => columnsOf(table)[column]);
  const first = firstRows(
    scanOf(table, 1),
    keys.map(({ right }) => right),
    [literal("boolean", true), ...values],
    match,
  );
  const joined = leftJoin(scanOf(input), first, keys.map(({ left }) => left), nullsMatch);
  const [found, ...picked] = columnsOf(joined.fields).slice(input.length + keys.length),
    own = columnsOf(input),
    missing = isNull(found);
  const outputs = picked.map((otherwise, i): Expression => {
    const { type } = otherwise;
    return { kind: "case", type, branches: [{ when: missing, then: literal(type, added[i].fallback) }], otherwise };
  });
  const rows = missingPort === undefined ? joined : filtered(joined, condition("not", missing));
  return {
    kind: "plan",
    plan: projected(rows, [...input, ...fieldsOf(outputs)], [...own, ...outputs]),
    ports: missingPort === undefined ? {} : { [missingPort]: projected(filtered(joined, missing), input, own) },
  };
}

/** `values` has each input's expression for each field. */
export function portableUnion(
  inputs: readonly (readonly Field[])[],
  fields: readonly Field[],
  values: readonly (readonly Expression[])[],
): PortablePlan {
  const parts = inputs.map((input, i) => projected(scanOf(input, i), fields, values[i]));
  return { kind: "plan", plan: { kind: "union", fields, inputs: parts } };
}

export function portableUnpivot(
  input: readonly Field[],
  fields: readonly Field[],
  { kept, turned, skipNulls }: { kept: readonly number[]; turned: readonly number[]; skipNulls: boolean },
): PortablePlan {
  const { type } = fields.at(-1)!, columns = columnsOf(input), checked = turned.map((i) => castTo(type, columns[i]));
  const names: Plan = { kind: "values", fields: [fields.at(-2)!], rows: turned.map((i) => [input[i].name]) };
  const joined = leftJoin(scanWith(input, checked), names, []), all = columnsOf(joined.fields), name = all.at(-1)!;
  const branches = turned.map((column, i) => ({
    when: condition("=", name, literal("string", input[column].name)),
    then: all[input.length + i],
  }));
  const value: Expression = { kind: "case", type, branches, otherwise: literal(type, null) };
  const rows = skipNulls ? filtered(joined, condition("not", isNull(value))) : joined;
  return { kind: "plan", checked, plan: projected(rows, fields, [...kept.map((i) => columns[i]), name, value]) };
}
