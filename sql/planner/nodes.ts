import type { Expression } from "../../engine/expression.ts";
import {
  DEFAULT_FRAME,
  type JoinPlan,
  type JoinType,
  type Plan,
  type ProjectPlan,
  type ScanPlan,
  type WindowOrder,
} from "../../engine/plan.ts";
import type { Field } from "../../engine/types.ts";
import type { Output } from "../binder/outputs.ts";
import { allOf, column } from "../build.ts";

export function scanOf(table: string, fields: readonly Field[]): ScanPlan {
  return { kind: "scan", table, fields, columns: fields.map((_, index) => index) };
}

export function filtered(input: Plan, conditions: readonly Expression[]): Plan {
  return conditions.length > 0 ? { kind: "filter", fields: input.fields, input, predicate: allOf(conditions) } : input;
}

export function projected(input: Plan, outputs: readonly Output[]): ProjectPlan {
  const fields = outputs.map(({ name, expression }) => ({ name, type: expression.type }));
  return { kind: "project", fields, input, expressions: outputs.map(({ expression }) => expression) };
}

/** The input with its fields, under the same names, replaced by these. */
export function converted(input: Plan, expressions: readonly Expression[]): Plan {
  if (isIdentity(input, expressions)) return input;
  return projected(input, expressions.map((expression, i) => ({ name: input.fields[i].name, expression })));
}

export function picked(input: Plan, columns: readonly number[]): Plan {
  const outputs = columns.map((i) => ({ name: input.fields[i].name, expression: column(input.fields, i) }));
  return isIdentity(input, outputs.map(({ expression }) => expression)) ? input : projected(input, outputs);
}

export function isIdentity({ fields }: Plan, expressions: readonly Expression[]): boolean {
  return expressions.length === fields.length &&
    expressions.every((item, i) => item.kind === "column" && item.index === i);
}

/** A join that puts out all its columns. The optimizer finds the keys among its conditions. */
export function joined(type: JoinType, left: Plan, right: Plan, conditions: readonly Expression[]): JoinPlan {
  const fields = type === "semi" || type === "anti" ? left.fields : [...left.fields, ...right.fields];
  const condition = conditions.length > 0 ? allOf(conditions) : undefined;
  return { kind: "join", type, fields, left, right, keys: [], condition, columns: [...fields.keys()] };
}

/** The input with each row's number in its partition added. */
export function numbered(input: Plan, partition: readonly Expression[] = [], order: readonly WindowOrder[] = []): Plan {
  const field = { name: "row_number", type: "integer" } as const;
  const calls = [{ ...field, operands: [], distinct: false, frame: DEFAULT_FRAME }];
  return { kind: "window", fields: [...input.fields, field], input, partition, order, calls };
}
