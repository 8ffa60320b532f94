import * as z from "zod";
import { TYPE_NAMES, type TypeName } from "../wire/values.ts";
import { didYouMean, messageOf, quoted } from "./errors.ts";
import { parseJsonPath } from "./json_path.ts";
import { namedValues } from "./options.ts";
import type { Field } from "./types.ts";
import { converter, type Separators } from "./values/convert.ts";
import { MASK_RULES } from "./values/number_mask.ts";

export interface DeclaredField extends Field, Separators {
  readonly format?: string;
  readonly path?: string;
}

type Declaration = Omit<DeclaredField, "name">;

const typeName = z.enum(TYPE_NAMES, {
  error: ({ input }) =>
    (typeof input === "string" ? `Unknown type ${quoted(input)}` : "A field needs a type") +
    (didYouMean(String(input), TYPE_NAMES) || `; the types are ${TYPE_NAMES.join(", ")}`),
});

/** `{name: type}`. */
export const fieldTypes: z.ZodType<Map<string, TypeName>> = namedValues(typeName);

export const jsonPathText: z.ZodType<string> = z.string().superRefine((text, context) =>
  check(context, [], () => parseJsonPath(text))
);

/** The options that say which characters a number's text has for a mask's point and commas, and how it applies. */
export const separatorOptions = {
  decimalSeparator: z.string().length(1).optional().describe("What stands before a number's fraction, if not a point."),
  groupingSeparator: z.string().length(1).optional().describe("What stands between a number's thousands."),
  rules: z.enum(MASK_RULES).optional().describe(
    "How a mask in `format` is applied: `strict` by default, or by [Java's rules](values.md#javas-rules).",
  ),
};

const typed = z.strictObject({
  type: typeName.describe("The field's type."),
  format: z.string().min(1).optional().describe(
    "How the value is written: a mask such as `dd.MM.yyyy HH:mm` or `#,##0.00`, or epoch-seconds, epoch-milliseconds or epoch-microseconds.",
  ),
  ...separatorOptions,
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
    .superRefine((field, context) =>
      check(context, ["format"], () => converter("string", field.type, field.format, field))
    );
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
