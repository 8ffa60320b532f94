import * as z from "zod";
import { splitBatch } from "../../engine/batch.ts";
import { columnOf, constantColumn, valueAt } from "../../engine/column.ts";
import { type DeclaredField, fieldDeclarations, jsonPathText } from "../../engine/field_declaration.ts";
import { parseJsonPath } from "../../engine/json_path.ts";
import { defineStep, type StepType } from "../../engine/step.ts";
import { requireDistinct } from "../fields.ts";
import { jsonDecoder } from "../parse/json_decoder.ts";
import { layOut } from "../parse/json_layout.ts";
import type { Decoded, Decoder } from "../parse/payload.ts";
import {
  encodingOption,
  FILE_ESCAPES,
  fileFault,
  fileOption,
  inputFile,
  MAX_RECORD_LENGTH,
  type NamedFile,
  placeIn,
  readText,
} from "./file.ts";
import { DocumentSplitter, LineSplitter, SplitFault, type Splitter } from "./json_splitter.ts";
import { ColumnSurvey, distinctNames } from "./survey.ts";

const MAX_INFERRED_FIELDS = 2000;

const options = z.strictObject({
  file: fileOption,
  fields: fieldDeclarations.optional().describe(
    "The fields to read, each a type or {type, format, path}. By default, every key, with a type that holds all its values.",
  ),
  each: jsonPathText.optional().describe(
    "The path of an array whose items are the rows. Paths then start at the item, or with $. at the document.",
  ),
  encoding: encodingOption,
});
type Options = z.output<typeof options>;

export const jsonInput: StepType = defineStep({
  type: "json-input",
  description: "Reads a JSON document, or one on each line. An object is a row, and so is each item of a top-level " +
    "array. A missing key is NULL. An item or line that does not fit is rejected with its line number.",
  example: `name: orders
type: json-input
file: data/orders.json
each: result.orders
fields:
  id: integer
  city: { type: string, path: address.city }`,
  input: "none",
  options,
  escapes: FILE_ESCAPES,
  async prepare(options, context) {
    const file = inputFile(context, options.file), { timeZone } = context;
    const fields = options.fields ?? await context.discover(() => inferredFields(file, options));
    requireDistinct(context, fields.map(({ name }) => name), (i) => ["fields", fields[i].name]);
    return {
      fields: fields.map(({ name, type }) => ({ name, type })),
      async run(io): Promise<void> {
        // One field is always read, because the fields' paths say what a row is.
        const wanted = fields.filter((field, i) => i === 0 || io.wants(i) || field.path !== undefined);
        for await (const { rows, rejected, lines } of decoded(file, options, wanted, timeZone, io.signal)) {
          io.counters.input += rows.length + rejected.length;
          const reasons = rejected.map(([piece, reason]) =>
            `${placeIn(file, lines[piece])}: ${reason.replace(/ at byte \d+/, "")}`
          );
          await io.reject({ length: reasons.length, columns: [] }, reasons);
          const columns = fields.map((field) =>
            rows.columns[wanted.indexOf(field)] ?? constantColumn(field.type, null, rows.length)
          );
          for (const part of splitBatch({ length: rows.length, columns })) await io.emit(part);
        }
      },
    };
  },
});

interface Reading {
  readonly splitter: Splitter;
  readonly decode: Decoder;
  /** Each piece is an array's item, and goes to the decoder as an array of one, where it means what it did. */
  readonly items: boolean;
}

async function* decoded(
  file: NamedFile,
  { each, encoding }: Options,
  fields: readonly DeclaredField[],
  timeZone: string,
  signal?: AbortSignal,
): AsyncGenerator<Decoded & { lines: readonly number[] }> {
  let reading: Reading | undefined;
  try {
    for await (const { text, last } of readText(file, encoding, signal)) {
      const { splitter, decode, items } = reading ??= readingOf(file, text, fields, each, timeZone);
      const { texts, lines } = splitter.split(text, last);
      if (splitter.pending.length > MAX_RECORD_LENGTH) {
        const why =
          `the JSON value is over ${MAX_RECORD_LENGTH} characters long; a larger document is read item by item ` +
          "with each, if no field's path starts with $";
        throw fileFault(file, why, splitter.pending.line, "limit_exceeded");
      }
      if (texts.length > 0) {
        yield { ...decode(columnOf("string", items ? texts.map((item) => `[${item}]`) : texts)), lines };
      }
    }
  } catch (error) {
    throw error instanceof SplitFault ? fileFault(file, error.message, error.line) : error;
  }
}

function readingOf(
  file: NamedFile,
  opening: string,
  fields: readonly DeclaredField[],
  each: string | undefined,
  timeZone: string,
): Reading {
  const reading = (splitter: Splitter, items: boolean, rows = each): Reading => ({
    splitter,
    items,
    decode: jsonDecoder(fields, { each: rows, timeZone }),
  });
  const start = opening.trimStart();
  if (holdsLines(file, start)) return reading(new LineSplitter(), false);
  if (start[0] === "[" && layOut(fields, each).splitsArrays) return reading(new DocumentSplitter([]), true);
  const readsAroundItems = fields.some(({ path }) => path !== undefined && parseJsonPath(path).absolute);
  if (each === undefined || readsAroundItems) return reading(new DocumentSplitter(), false);
  return reading(new DocumentSplitter(parseJsonPath(each).segments, each), true, "$");
}

export function isNamedAsLines(name: string): boolean {
  return /\.(?:jsonl|ndjson)$/i.test(name);
}

/** Line by line, one broken line spoils no other. */
function holdsLines(file: NamedFile, start: string): boolean {
  const [first, second] = start.split(/[\r\n]\s*/, 2);
  if (isNamedAsLines(file.name) && /^\{\s*"/.test(first)) return true;
  try {
    JSON.parse(first);
    return Boolean(second);
  } catch {
    return false;
  }
}

async function inferredFields(file: NamedFile, options: Options): Promise<DeclaredField[]> {
  const surveys = new Map<string, ColumnSurvey>();
  let firstFault: string | undefined;
  const wholeRow: DeclaredField = { name: "row", type: "string", path: "@" };
  for await (const { rows, rejected } of decoded(file, options, [wholeRow], "UTC")) {
    firstFault ??= rejected[0]?.[1];
    for (let row = 0; row < rows.length; row++) {
      for (const [key, value] of membersOf(valueAt(rows.columns[0], row) as string | null)) {
        const survey = surveys.get(key) ?? surveys.set(key, new ColumnSurvey()).get(key)!;
        if (typeof value === "number" || value instanceof Numeral) survey.addNumeral(String(value));
        else if (typeof value === "boolean") survey.addBoolean();
        else if (value !== null) survey.addString(typeof value === "string" ? value : "");
      }
    }
    if (surveys.size > MAX_INFERRED_FIELDS) {
      throw fileFault(
        file,
        `it has more than ${MAX_INFERRED_FIELDS} different keys; declare its fields`,
        undefined,
        "limit_exceeded",
      );
    }
  }
  if (surveys.size === 0) {
    throw fileFault(file, firstFault ?? "it holds no object with keys, so its fields must be declared");
  }
  const keys = [...surveys.keys()], names = distinctNames(keys.map((key, i) => key || `column_${i + 1}`));
  return keys.map((key, i) => {
    const path = names[i] === key ? undefined : key.includes('"') ? `['${key}']` : `["${key}"]`;
    return { name: names[i], type: surveys.get(key)!.type(), path };
  });
}

/** A number as it was written. */
class Numeral {
  constructor(readonly source: string) {}

  toString(): string {
    return this.source;
  }
}

function membersOf(text: string | null): [string, unknown][] {
  if (text?.[0] !== "{") return [];
  const keepDigits = (_key: string, value: unknown, context?: { source: string }): unknown =>
    typeof value === "number" ? new Numeral(context!.source) : value;
  try {
    return Object.entries(JSON.parse(text, /[\d.]{16}|\d[eE][+-]?\d\d/.test(text) ? keepDigits : undefined));
  } catch {
    // The row was a string that only starts like an object.
    return [];
  }
}
