import * as z from "zod";
import type { PrepareContext } from "../../engine/step.ts";
import type { Type } from "../../engine/types.ts";
import { findField } from "../fields.ts";

const WITHOUT_FIELD = ["is null", "is not null"] as const;
const OPERATORS = ["=", "<>", "<", "<=", ">", ">=", "like", "is not distinct from", ...WITHOUT_FIELD] as const;

/** Which of a table's rows match an input row. */
export const whereOption = z.array(
  z.strictObject({
    column: z.string().min(1).describe("A column of the table."),
    operator: z.enum(OPERATORS).default("=").describe(`One of ${OPERATORS.map((each) => `\`${each}\``).join(", ")}.`),
    field: z.string().optional().describe("The field on its right. By default, the one named as the column."),
  }).refine(({ operator, field }) => field === undefined || takesField(operator), "this operator takes no field"),
).min(1);

export interface Comparison {
  readonly column: string;
  readonly operator: typeof OPERATORS[number];
  /** The input field, unless the operator takes none. */
  readonly source?: { readonly index: number; readonly type: Type };
}

function takesField(operator: string): boolean {
  return !(WITHOUT_FIELD as readonly string[]).includes(operator);
}

export function comparisonsOf(where: z.output<typeof whereOption>, context: PrepareContext): Comparison[] {
  return where.map(({ column, operator, field = column }, i) => {
    if (!takesField(operator)) return { column, operator };
    const index = findField(context, field, ["where", i]);
    return { column, operator, source: { index, type: context.input[index].type } };
  });
}
