import * as z from "zod";
import { defineStep, type PrepareContext, type StepType } from "../../engine/step.ts";
import type { Field, Value } from "../../engine/types.ts";
import { encodingOption, fileFault, MAX_RECORD_LENGTH, type NamedFile, placeIn, readText } from "./file.ts";
import { type FileRows, fileSource, SOURCE_ESCAPES, sourceOptions } from "./file_source.ts";
import { type Line, LineScanner } from "./line_scanner.ts";
import { literally, patternAt } from "./patterns.ts";

const count = z.int().min(0), name = z.string().min(1), mark = z.string().regex(/^[^\r\n]+$/, "expected characters");

const options = sourceOptions.extend({
  columns: z.array(z.union([name, z.strictObject({ name, start: count, length: count })])).min(1).default(["line"])
    .describe(
      "The string fields to add: a name for each cell, or `{name, start, length}` for fixed widths, from 0. Without " +
        "a `delimiter`, a name alone takes the whole line.",
    ),
  whole: z.boolean().default(false).describe("Takes all the file's text as one line."),
  delimiter: mark.optional().describe("The characters between cells. Missing cells are NULL, and extra ones unread."),
  quote: mark.optional().describe("What may enclose a cell. Within one, it is written twice."),
  escape: mark.optional().describe("What makes a quote, a delimiter or itself ordinary by standing before it."),
  lineBreaks: z.enum(["none", "quoted", "anywhere"]).default("quoted").describe(
    "Which cells may hold a line break: `none`, `quoted` ones, or `anywhere` before the last cell.",
  ),
  emptyLines: z.enum(["skip", "keep"]).default("skip").describe("Whether an empty line counts as a line."),
  skip: count.default(0).describe("How many lines to leave out at the start."),
  skipLast: count.max(10_000).default(0).describe("How many to leave out at the end."),
  include: name.optional().describe("A regular expression. Only lines in which it is found are read."),
  exclude: name.optional().describe("One for lines to leave out."),
  until: name.optional().describe("One for the line before which reading stops."),
  rowNumber: name.optional().describe("A field for each row's number within its file, from 1."),
  encoding: encodingOption,
  gzip: z.boolean().default(false).describe("Whether the file is compressed with gzip."),
});
type Options = z.output<typeof options>;

export const textInput: StepType = defineStep({
  type: "text-input",
  description: "Reads a text file's lines, cells or whole text as strings, by position and guessing nothing. Spaces " +
    "are kept, and empty text is NULL. With an input, it reads a file for each row and adds to that row. A line " +
    `with a misplaced quote is rejected, and none may be over ${MAX_RECORD_LENGTH} characters long.`,
  example: `name: export
type: text-input
file: data/export.txt
skip: 1
columns:
  - { name: serial, start: 0, length: 8 }
  - { name: level, start: 8, length: 6 }`,
  input: "optional",
  options,
  escapes: { ...SOURCE_ESCAPES, include: literally, exclude: literally, until: literally },
  async prepare(options, context) {
    const { columns, rowNumber, delimiter } = options;
    const idle = options.whole ? LINE_OPTIONS : delimiter === undefined ? ["quote", "escape"] as const : [];
    for (const option of idle.filter((option) => options[option])) {
      throw context.problem([option], options.whole ? "The whole text has no lines" : "This needs a delimiter");
    }
    const added: Field[] = columns.map((each) => ({
      name: typeof each === "string" ? each : each.name,
      type: "string",
    }));
    if (rowNumber) added.push({ name: rowNumber, type: "integer" });
    const filter = await filterOf(options, context);
    return fileSource(options, context, added, (file, io) => rowsOf(file, options, filter, io.signal));
  },
});

const LINE_OPTIONS = ["delimiter", "quote", "escape", "skip", "skipLast", "include", "exclude", "until"] as const;

type Filter = (line: string) => "read" | "skip" | "stop";

async function filterOf(options: Options, context: PrepareContext): Promise<Filter> {
  const [include, exclude, until] = await Promise.all(
    (["include", "exclude", "until"] as const).map((option) => patternAt(context, option, options[option])),
  );
  return (line) => {
    if (until?.matcher(line).find()) return "stop";
    return exclude?.matcher(line).find() || include?.matcher(line).find() === false ? "skip" : "read";
  };
}

async function* rowsOf(
  file: NamedFile,
  options: Options,
  filter: Filter,
  signal: AbortSignal,
): AsyncGenerator<FileRows> {
  const { columns, delimiter, rowNumber, skipLast } = options,
    keepsEmpty = options.whole || options.emptyLines === "keep";
  const valuesOf = ({ text, cells }: Line): Value[] =>
    columns.map((column, i) =>
      (typeof column !== "string" ? text.substr(column.start, column.length) : delimiter ? cells[i] : text) || null
    );
  const held: Line[] = [];
  let toSkip = options.skip, number = 0, verdict: ReturnType<Filter> = "read";
  for await (const lines of linesOf(file, options, signal)) {
    for (const line of lines) {
      if ((line.text === "" && !keepsEmpty) || toSkip-- > 0) continue;
      if ((verdict = filter(line.text)) === "stop") break;
      if (verdict === "read") held.push(line);
    }
    const block: FileRows = { rows: [], faults: [] };
    for (const line of held.splice(0, held.length - skipLast)) {
      number++;
      if (line.fault) block.faults.push(`${placeIn(file, line.number)}: ${line.fault}`);
      else block.rows.push(rowNumber ? [...valuesOf(line), number] : valuesOf(line));
    }
    yield block;
    if (verdict === "stop") return;
  }
}

async function* linesOf(file: NamedFile, options: Options, signal: AbortSignal): AsyncGenerator<Line[]> {
  const scanner = new LineScanner({ ...options, width: options.columns.length });
  let whole = "";
  for await (const { text, last } of readText(file, options.encoding, signal, options.gzip)) {
    if (options.whole) whole += text;
    else yield scanner.scan(text, last);
    if (whole.length + scanner.pending > MAX_RECORD_LENGTH) {
      const why = `it is over ${MAX_RECORD_LENGTH} characters long`;
      throw fileFault(file, why, options.whole ? undefined : scanner.number, "limit_exceeded");
    }
  }
  if (options.whole) yield [{ text: whole, cells: [], number: 1 }];
}
