import * as z from "zod";
import { pickColumns, splitBatch, takeRows } from "../../engine/batch.ts";
import { didYouMean, quoted } from "../../engine/errors.ts";
import { fieldDeclarations, jsonPathText } from "../../engine/field_declaration.ts";
import { defineStep, type StepType } from "../../engine/step.ts";
import { fieldIndex } from "../../engine/types.ts";
import { jsonDecoder } from "./json_decoder.ts";
import { MAX_DEPTH } from "./json_syntax.ts";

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
  prepare({ field, fields, each }, context) {
    const { input, timeZone } = context;
    const source = fieldIndex(input, field);
    if (source < 0) {
      const names = input.map(({ name }) => name);
      const hint = didYouMean(field, names) || `; the fields are ${names.join(", ")}`;
      throw context.problem(["field"], `There is no field ${quoted(field)}${hint}`);
    }
    const { type } = input[source];
    if (type !== "string" && type !== "binary") {
      throw context.problem(["field"], `Field ${quoted(field)} must be string or binary to hold JSON, but is ${type}`);
    }
    const replaced = new Set([source, ...fields.map(({ name }) => fieldIndex(input, name))]);
    const passing = [...input.keys()].filter((index) => !replaced.has(index));
    const position = passing.filter((index) => index < source).length;
    const decode = jsonDecoder(fields, { each, timeZone });
    return {
      fields: passing.map((index) => input[index]).toSpliced(
        position,
        0,
        ...fields.map(({ name, type }) => ({ name, type })),
      ),
      async run(io): Promise<void> {
        for await (const batch of io.input) {
          const { rows, messageOfRow, rejected } = decode(batch.columns[source]);
          if (rejected.length > 0) {
            const messages = takeRows(batch, Int32Array.from(rejected, ([message]) => message));
            await io.reject(messages, rejected.map(([, reason]) => reason));
          }
          const others = pickColumns(batch, passing);
          const { columns } = messageOfRow ? takeRows(others, messageOfRow) : others;
          const output = { length: rows.length, columns: columns.toSpliced(position, 0, ...rows.columns) };
          for (const part of splitBatch(output)) await io.emit(part);
        }
      },
    };
  },
});
