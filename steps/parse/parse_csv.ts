import { isUtf8 } from "node:buffer";
import * as z from "zod";
import { type Column, columnLength, valueAt } from "../../engine/column.ts";
import { isDataError, quoted } from "../../engine/errors.ts";
import { typedFields } from "../../engine/field_declaration.ts";
import { defineStep, type StepType } from "../../engine/step.ts";
import { cellsReader } from "./cell_columns.ts";
import { cellOptions, columnNamed, delimiterOption } from "./cell_options.ts";
import { Cells } from "./cells.ts";
import { CsvScanner } from "./csv_scanner.ts";
import { type Decoder, payloadStep, withoutFaults } from "./payload.ts";

const options = z.strictObject({
  field: z.string().default("message").describe("The string or binary field that holds the CSV text."),
  fields: typedFields.describe("The fields to read, each a type or {type, format}, in the order of the cells."),
  header: z.boolean().default(false).describe(
    "Each message begins with a line of names, which `fields` are matched to.",
  ),
  delimiter: delimiterOption.default(",").describe("The character between cells."),
  ...cellOptions,
});

export const parseCsv: StepType = defineStep({
  type: "parse-csv",
  description: "Replaces a field that holds CSV text by the declared fields, with a row for each line; the other " +
    "input fields pass through. A message is rejected whole if a line has too few or too many cells, or a value " +
    "that does not fit its field or could be read two ways.",
  example: `name: parsed
type: parse-csv
field: message
fields: { device: string, temp: number, at: timestamp }`,
  input: "required",
  options,
  prepare: (options, context) => payloadStep(context, options, csvDecoder(options, context.timeZone)),
});

function csvDecoder(settings: z.output<typeof options>, timeZone: string): Decoder {
  const { fields, header, delimiter, dateOrder, nulls, decimal = delimiter === "," ? "." : undefined } = settings;
  const readers = fields.map((field) => cellsReader(field, { decimal, dateOrder }, { timeZone, nulls }));
  const inOrder = [...fields.keys()];
  const scanner = new CsvScanner(delimiter);
  return (messages) => {
    const faults = new Map<number, string>();
    const fault = (message: number, reason: string): void => void (faults.has(message) || faults.set(message, reason));
    const texts = textsOf(messages, fault), cells = new Cells(texts.join(""));
    const picked = fields.map((): number[] => []), messageOfRow: number[] = [], lines: number[] = [];
    let at = 0;
    texts.forEach((text, message) => {
      let columns = header ? undefined : inOrder, width = fields.length, row = cells.rows, filled = false;
      scanner.line = 1;
      at = scanner.scan(cells, at, at + text.length, true);
      for (; row < cells.rows && !faults.has(message); row++) {
        if (cells.width(row) === 1 && cells.isBlank(row)) continue;
        filled = true;
        const line = cells.lines[row];
        if (cells.faults.has(row)) fault(message, `Line ${line}: ${cells.faults.get(row)}`);
        else if (!columns) {
          const names = cells.values(row);
          width = names.findLastIndex(Boolean) + 1;
          try {
            columns = fields.map(({ name }) => columnNamed(names, name));
          } catch (error) {
            if (!isDataError(error)) throw error;
            fault(message, `Line ${line}: ${error.message}`);
          }
        } else if (cells.width(row) < width || !cells.isBlank(row, width)) {
          fault(
            message,
            `Line ${line}: expected ${width} cells between ${quoted(delimiter)}, found ${cells.width(row)}`,
          );
        } else {
          for (let i = 0; i < columns.length; i++) picked[i].push(cells.cellAt(row, columns[i]));
          messageOfRow.push(message);
          lines.push(line);
        }
      }
      if (!filled) fault(message, "The message is empty");
    });
    const columns = readers.map((read, i) =>
      read(
        cells,
        Int32Array.from(picked[i]),
        (row, error) =>
          fault(messageOfRow[row], `Line ${lines[row]}, field ${quoted(fields[i].name)}: ${error.message}`),
      )
    );
    const rows = { length: lines.length, columns }, origins = Int32Array.from(messageOfRow);
    return faults.size > 0 ? withoutFaults(rows, origins, faults) : { rows, messageOfRow: origins, rejected: [] };
  };
}

const utf8 = new TextDecoder();

function textsOf(messages: Column, fault: (message: number, reason: string) => void): string[] {
  return Array.from({ length: columnLength(messages) }, (_, message) => {
    const value = valueAt(messages, message) as string | Uint8Array | null;
    if (!(value instanceof Uint8Array)) return value?.replace(/^\ufeff/, "") ?? "";
    if (isUtf8(value)) return utf8.decode(value);
    fault(message, "The message is not valid UTF-8");
    return "";
  });
}
