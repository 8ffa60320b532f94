import * as z from "zod";
import { fieldDeclarations, jsonPathText } from "../../engine/field_declaration.ts";
import { defineStep, type StepType } from "../../engine/step.ts";
import { jsonDecoder } from "./json_decoder.ts";
import { layOut } from "./json_layout.ts";
import { MAX_DEPTH } from "./json_syntax.ts";
import { payloadStep } from "./payload.ts";

export const parseJson: StepType = defineStep({
  type: "parse-json",
  description: "Replaces a field that holds JSON by the declared fields; the other input fields pass through. " +
    "A missing key is NULL, and a top-level array gives a row for each item. A message is rejected whole if it is " +
    `not JSON, is nested more than ${MAX_DEPTH} levels deep, or has a value that does not fit its field.`,
  example: `name: parsed
type: parse-json
field: message
fields:
  device: string
  temp: number
  at: { type: timestamp, format: epoch-seconds, path: meta.ts }`,
  input: "required",
  options: z.strictObject({
    field: z.string().default("message").describe("The string or binary field that holds the JSON."),
    fields: fieldDeclarations.describe("The fields to read, each a type or {type, format, path}."),
    each: jsonPathText.optional().describe(
      "The path of an array whose items are the rows. Paths then start at the item, or with $. at the message.",
    ),
  }),
  prepare(options, context) {
    const { fields, each } = options;
    return payloadStep(context, options, jsonDecoder(fields, { each, timeZone: context.timeZone }), (columns) => {
      const { splitsArrays, takesScalars, document, each: { item = document } = {} } = layOut(fields, each);
      return { kind: "json", ...columns, fields, each, splitsArrays, takesScalars, takesArrays: item.items.size > 0 };
    });
  },
});
