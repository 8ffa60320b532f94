import * as z from "zod";
import type { DeclaredField } from "../../engine/field_declaration.ts";
import { typedFields } from "../../engine/field_declaration.ts";
import { quoted, SamovarError } from "../../engine/errors.ts";
import { cellOptions } from "../parse/cell_options.ts";
import type { Cells } from "../parse/cells.ts";
import type { NamedFile } from "./file.ts";
import { likelyHeader, rowWithNames, sampleRows } from "./header.ts";

export const MAX_COLUMNS = 16_384;
/** The most that a spreadsheet allows. */
export const MAX_CELL_LENGTH = 32_767;

/** The options that CSV files and sheets share. */
export const tableOptions = z.strictObject({
  fields: typedFields.optional().describe(
    "The columns to read, each a type or {type, format}, matched to the header by name. By default, every column, " +
      "with a type that holds all its values.",
  ),
  header: z.union([z.boolean(), z.int().min(1)], "expected true, false or a line number").default(true).describe(
    "The line that holds the column names. `true` finds it below any titles. With `false` there is none, and " +
      "`fields` are the columns in order.",
  ),
  ...cellOptions,
  emptyRows: z.enum(["skip", "keep"]).default("skip").describe("Whether a row with no values is a row of NULLs."),
  totals: z.enum(["skip", "keep"]).optional().describe(
    "What to do with a last row that is labelled Total. By default it is rejected, since it may be data or a sum.",
  ),
});
export type TableOptions = z.output<typeof tableOptions>;

/** A CSV file or a sheet, opened for one reading. */
export interface OpenTable {
  /** There is at least one block, and the first is large enough to show the layout. */
  readonly blocks: AsyncIterable<Cells>;
  /** A row may end before the header does. */
  readonly ragged: boolean;
  /** Decimal commas are rare in this kind of table, so 1.234 has a decimal point unless other values show otherwise. */
  readonly pointIsUsual: boolean;
}

export interface TableSource {
  readonly file: NamedFile;
  /** For messages. */
  place(line?: number): string;
  open(signal?: AbortSignal): Promise<OpenTable>;
}

export interface Layout {
  /** One for each column; empty for one without a name. */
  readonly names: readonly string[];
  /** 0 if there is no header. */
  readonly headerLine: number;
}

/** Some of the rows below the header. */
export interface DataRows {
  readonly table: OpenTable;
  readonly layout: Layout;
  readonly cells: Cells;
  readonly rows: number[];
  /** The rows that do not have the table's shape, each with the reason. */
  readonly misshapen: [row: number, reason: string][];
}

const TOTAL = /^(?:(?:grand )?totals?|sum|summe|gesamt):?$/i;

/** Gives at least one block, even of a table without rows. */
export async function* dataRows(
  source: TableSource,
  options: TableOptions,
  signal?: AbortSignal,
): AsyncGenerator<DataRows> {
  const table = await source.open(signal);
  let layout: Layout | undefined;
  // A block that ends in a total waits until it is known whether any row follows.
  let held: DataRows | undefined;
  for await (const cells of table.blocks) {
    layout ??= layoutOf(source, table, cells, options);
    const block = shaped(table, layout, cells, options);
    if (held && block.rows.length + block.misshapen.length === 0) continue;
    if (held) yield held;
    held = options.totals !== "keep" && endsInTotal(block) ? block : undefined;
    if (!held) yield block;
  }
  if (!held) return;
  const total = held.rows.pop()!;
  if (!options.totals) held.misshapen.push([total, "it looks like a row of totals; set totals: skip or totals: keep"]);
  yield held;
}

/** A label that other rows have too is a category. */
function endsInTotal({ cells, rows }: DataRows): boolean {
  const isTotal = (row: number): boolean => TOTAL.test(cells.values(row).find(Boolean) ?? "");
  return rows.length > 0 && isTotal(rows.at(-1)!) && rows.findIndex(isTotal) === rows.length - 1;
}

function shaped(table: OpenTable, layout: Layout, cells: Cells, { emptyRows }: TableOptions): DataRows {
  const { names, headerLine } = layout, named = names.findLastIndex(Boolean) + 1;
  const block: DataRows = { table, layout, cells, rows: [], misshapen: [] };
  for (let row = 0; row < cells.rows; row++) {
    if (cells.lines[row] <= headerLine) continue;
    const width = cells.width(row), fault = cells.faults.size > 0 ? cells.faults.get(row) : undefined;
    if (fault) block.misshapen.push([row, fault]);
    else if (cells.isBlank(row)) {
      if (emptyRows === "keep") block.rows.push(row);
    } else if (width > names.length ? !cells.isBlank(row, names.length) : width < named && !table.ragged) {
      const found = quoted(cells.values(row).join(" | "));
      const hint = width < named ? "; shortRows: pad reads the rest as NULL" : "";
      block.misshapen.push([row, `expected ${named} cells but found ${width}, in ${found}${hint}`]);
    } else block.rows.push(row);
  }
  return block;
}

function layoutOf(source: TableSource, table: OpenTable, cells: Cells, { header, fields }: TableOptions): Layout {
  const fault = (why: string, line?: number): SamovarError =>
    new SamovarError("invalid_value", `${source.place(line)}: ${why}`);
  const rows = sampleRows(cells);
  const sized = (names: readonly string[], headerLine: number): Layout => {
    // A sheet's header ends at its last name, though notes may stand further right.
    const length = Math.max(names.length, ...table.ragged ? rows.map(({ values }) => values.length) : []);
    if (length > MAX_COLUMNS) throw fault(`it has more than ${MAX_COLUMNS} columns`);
    return { names: Array.from({ length }, (_, column) => names[column] ?? ""), headerLine };
  };
  if (header === false) return sized(namesOf(fields) ?? rows[0]?.values.map((_, i) => `column_${i + 1}`) ?? [], 0);
  if (header !== true) {
    const row = cells.lines.indexOf(header);
    if (row < 0 || cells.isBlank(row)) throw fault("it holds no column names; check the option header", header);
    return sized(cells.values(row), header);
  }
  if (rows.length === 0) throw fault("it is empty, without even a header");
  const found = fields
    ? rowWithNames(rows, namesOf(fields)!)?.row ?? likelyHeader(rows) ?? rows[0]
    : likelyHeader(rows);
  if (found && !found.faulty) return sized(found.values, found.line);
  const { line, values } = found ?? rows[0];
  throw fault(
    cells.faults.get(cells.lines.indexOf(line)) ??
      `cannot tell whether ${
        quoted(values.join(" | "))
      } is the header; set header to the number of its line, or to false`,
    line,
  );
}

export function namesOf(fields: readonly DeclaredField[] | undefined): string[] | undefined {
  return fields?.map(({ name }) => name);
}
