import * as z from "zod";
import { defineStep, type StepType } from "../../engine/step.ts";
import { delimiterOption } from "../parse/cell_options.ts";
import { Cells } from "../parse/cells.ts";
import { CsvScanner } from "../parse/csv_scanner.ts";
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
  type TextChunk,
} from "./file.ts";
import { median, rowWithNames, sampleRows } from "./header.ts";
import { namesOf, type OpenTable, tableOptions } from "./table.ts";
import { tableStep } from "./table_step.ts";

const DELIMITERS = [",", ";", "\t", "|"];
const SEP_LINE = /^"?sep=([^"\r\n])"?[,;\t]*(?:\r\n?|\n)/i;

const options = z.strictObject({
  file: fileOption,
  ...tableOptions.shape,
  delimiter: delimiterOption.optional().describe(
    "The character between cells. By default a `sep=` line's, else whichever of comma, semicolon, tab and | fits.",
  ),
  quotes: z.boolean().default(true).describe("With `false`, a double quote is an ordinary character."),
  shortRows: z.enum(["reject", "pad"]).default("reject").describe(
    "Whether a row with fewer cells than the header is rejected, or has NULL in the rest.",
  ),
  encoding: encodingOption,
});
type Options = z.output<typeof options>;

export const csvInput: StepType = defineStep({
  type: "csv-input",
  description: "Reads a CSV file, finding its delimiter, its header and how it spells numbers and dates. An empty " +
    'cell is NULL, and `""` is the empty string. A row that does not fit is rejected with its line and column.',
  example: `name: targets
type: csv-input
file: data/targets.csv
fields:
  region: string
  target: decimal
  due: { type: date, format: dd.MM.yy }`,
  input: "none",
  options,
  escapes: FILE_ESCAPES,
  prepare(options, context) {
    const file = inputFile(context, options.file);
    return tableStep(
      { file, place: (line) => placeIn(file, line), open: (signal) => openCsv(file, options, signal) },
      options,
      context,
    );
  },
});

async function openCsv(file: NamedFile, options: Options, signal?: AbortSignal): Promise<OpenTable> {
  let opening!: TextChunk;
  for await (opening of readText(file, options.encoding, signal)) break;
  const [sepLine = "", announced] = SEP_LINE.exec(opening.text) ?? [];
  const delimiter = options.delimiter ?? announced ?? likelyDelimiter(file, opening, options);
  async function* blocks(): AsyncGenerator<Cells> {
    const scanner = new CsvScanner(delimiter, options.quotes);
    if (sepLine) scanner.line++;
    let rest = "", tried = 0, skip = sepLine.length;
    for await (const { text, last } of readText(file, options.encoding, signal)) {
      rest += text.slice(skip);
      skip = 0;
      if (rest.length > MAX_RECORD_LENGTH) {
        throw fileFault(
          file,
          `the row is over ${MAX_RECORD_LENGTH} characters long; is a quote left open?`,
          scanner.line,
          "limit_exceeded",
        );
      }
      // Waiting for twice as much keeps a very long row from being scanned once for each chunk.
      if (!last && rest.length < 2 * tried) continue;
      const cells = new Cells(flat(rest));
      rest = cells.text.slice(scanner.scan(cells, 0, rest.length, last));
      tried = rest.length;
      if (cells.rows > 0 || last) yield cells;
    }
  }
  return { blocks: blocks(), ragged: options.shortRows === "pad", pointIsUsual: delimiter === "," };
}

/** One run of characters, which is much quicker to index than the pair that `+` makes. */
function flat(text: string): string {
  return [text.slice(0, 1), text.slice(1)].join("");
}

function likelyDelimiter(file: NamedFile, { text, last }: TextChunk, { fields, header, quotes }: Options): string {
  const ranked = DELIMITERS.filter((delimiter) => text.includes(delimiter)).map((delimiter) => {
    const cells = new Cells(text);
    new CsvScanner(delimiter, quotes).scan(cells, 0, text.length, last);
    const rows = sampleRows(cells).filter(({ line }) => typeof header !== "number" || line >= header);
    const width = median(rows.map(({ values }) => values.length));
    const even = rows.filter(({ values, faulty }) => values.length === width && !faulty);
    const names = fields && header ? rowWithNames(rows, namesOf(fields)!)?.found ?? 0 : 0;
    const splits = width > 1 || (rows[0]?.values.length > 1 && rows[0].filled > 1);
    const evenness = splits && even.length > 0 ? even.length / rows.length + Number(width > 1) : 0;
    return { delimiter, names, evenness, line: rows[0]?.line };
  }).filter(({ evenness }) => evenness > 0).sort((a, b) => b.names - a.names || b.evenness - a.evenness);
  const [best, next] = ranked;
  if (!best) return ",";
  if (!next || best.names > next.names || best.evenness > next.evenness) return best.delimiter;
  const choices = [best, next].map(({ delimiter }) => `delimiter: ${JSON.stringify(delimiter)}`).join(" or ");
  throw fileFault(file, `more than one character could be what separates its cells; set ${choices}`, best.line);
}
