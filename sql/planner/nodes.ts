import type { Expression } from "../../engine/expression.ts";
import type { Plan, ScanPlan } from "../../engine/plan.ts";
import type { Field } from "../../engine/types.ts";
import type { Output } from "../binder/outputs.ts";

export function scanOf(table: string, fields: readonly Field[]): ScanPlan {
  return { kind: "scan", table, fields, columns: fields.map((_, index) => index) };
}

export function filtered(input: Plan, predicate: Expression | undefined): Plan {
  return predicate ? { kind: "filter", fields: input.fields, input, predicate } : input;
}

export function projected(input: Plan, outputs: readonly Output[]): Plan {
  const fields = outputs.map(({ name, expression }) => ({ name, type: expression.type }));
  return { kind: "project", fields, input, expressions: outputs.map(({ expression }) => expression) };
}
