import * as z from "zod";
import type { OptionPath } from "../engine/definition.ts";
import { didYouMean, quoted } from "../engine/errors.ts";
import type { Expression } from "../engine/expression.ts";
import type { PrepareContext } from "../engine/step.ts";
import { fieldIndex } from "../engine/types.ts";
import { expandVariables } from "../engine/variables.ts";
import { castTo, columnsOf, literal } from "./build.ts";
import { bindExpression } from "./step_expressions.ts";

/** An option that may differ from row to row. List it in the step's `sqlOptions`. */
export const perRowOption = z.union([
  z.string(),
  z.strictObject({ field: z.string() }),
  z.strictObject({ expression: z.string().min(1) }),
], "expected text, {field: NAME} or {expression: SQL}");

/** The option as an expression over the step's input, of whatever type it has. */
export function bindPerRow(
  option: z.output<typeof perRowOption>,
  path: OptionPath,
  context: PrepareContext,
): Expression {
  const { input: fields, timeZone, variable } = context;
  if (typeof option === "string") {
    return context.within(path, () => literal("string", expandVariables(option, variable)));
  }
  if ("expression" in option) {
    return context.within(
      [...path, "expression"],
      () => bindExpression(option.expression, { fields, timeZone, variable }),
    );
  }
  const name = context.within([...path, "field"], () => expandVariables(option.field, variable));
  const column = columnsOf(fields)[fieldIndex(fields, name)];
  if (column) return column;
  const hint = didYouMean(name, fields.map((field) => field.name));
  throw context.problem([...path, "field"], `Unknown field ${quoted(name)}${hint}`);
}

/** What to send as a row's payload: the option as text or bytes, or without one, the row as a JSON object. */
export function bindPayload(
  option: z.output<typeof perRowOption> | undefined,
  path: OptionPath,
  context: PrepareContext,
): Expression {
  if (option !== undefined) {
    const payload = bindPerRow(option, path, context);
    return payload.type === "binary" ? payload : castTo("string", payload);
  }
  const operands = columnsOf(context.input).flatMap((column, i) => [literal("string", context.input[i].name), column]);
  return { kind: "call", type: "string", name: "json_build_object", operands };
}
