import * as z from "zod";
import { TYPE_NAMES } from "../wire/values.ts";
import { didYouMean, messageOf, quoted } from "./errors.ts";
import { parseJsonPath } from "./json_path.ts";
import { namedValues } from "./options.ts";
import type { Field } from "./types.ts";
import { converter } from "./values/convert.ts";

export interface DeclaredField extends Field {
  readonly format?: string;
  readonly path?: string;
}

type Declaration = Omit<DeclaredField, "name">;

const typeName = z.enum(TYPE_NAMES, {
  error: ({ input }) =>
    (typeof input === "string" ? `Unknown type ${quoted(input)}` : "A field needs a type") +
    (didYouMean(String(input), TYPE_NAMES) || `; the types are ${TYPE_NAMES.join(", ")}`),
});

export const jsonPathText: z.ZodType<string> = z.string().superRefine((text, context) =>
  check(context, [], () => parseJsonPath(text))
);

const typed = z.strictObject({
  type: typeName.describe("The field's type."),
  format: z.string().min(1).optional().describe(
    "How a date or timestamp is written: epoch-seconds, epoch-milliseconds, epoch-microseconds, or a mask such as dd.MM.yyyy HH:mm.",
  ),
});

const located = typed.extend({
  path: jsonPathText.optional().describe(
    "Where the value is, such as meta.ts or a.b[0]. By default, the field's name.",
  ),
});

/** `{name: type | {type, format, path}}`, as a list in the written order. */
export const fieldDeclarations: z.ZodType<DeclaredField[]> = declarations(located);

/** `{name: type | {type, format}}`, as a list in the written order. */
export const typedFields: z.ZodType<DeclaredField[]> = declarations(typed);

function declarations(longForm: z.ZodType<Declaration>): z.ZodType<DeclaredField[]> {
  // A union would report a misspelt type as "invalid input", so the short form is widened and checked as the long one.
  const declaration = z.preprocess((value) => typeof value === "string" ? { type: value } : value, longForm)
    .superRefine(({ type, format }, context) => check(context, ["format"], () => converter("string", type, format)));
  return namedValues(declaration)
    .transform((fields) => Array.from(fields, ([name, declared]) => ({ name, ...declared })))
    .refine((fields) => fields.length > 0, "Declare at least one field");
}

/** Turns what `attempt` throws into an issue. */
function check(context: z.RefinementCtx, path: string[], attempt: () => void): void {
  try {
    attempt();
  } catch (error) {
    context.addIssue({ code: "custom", path, message: messageOf(error) });
  }
}
