import type { Cells } from "../parse/cells.ts";
import { foldName } from "../parse/cell_options.ts";
import { respellDate, respellNumber } from "../parse/spellings.ts";

/** How many of a table's first rows are looked at to learn its layout. */
const SAMPLE_ROWS = 200;

export interface SampleRow {
  readonly line: number;
  readonly values: readonly string[];
  /** How many of the values are not empty. */
  readonly filled: number;
  /** An empty row or a comment is just above it. */
  readonly setApart: boolean;
  readonly faulty: boolean;
}

/** The first rows that are neither empty nor a `# comment`. */
export function sampleRows(cells: Cells): SampleRow[] {
  const rows: SampleRow[] = [];
  let setApart = false;
  for (let row = 0; row < cells.rows && rows.length < SAMPLE_ROWS; row++) {
    const values = cells.values(row), filled = values.filter(Boolean).length;
    const skipped = filled === 0 || (filled === 1 && rows.length === 0 && values[0].startsWith("# "));
    if (!skipped) rows.push({ line: cells.lines[row], values, filled, setApart, faulty: cells.faults.has(row) });
    setApart = skipped;
  }
  return rows;
}

/** The first of the rows that hold the most of these names, if any holds one. */
export function rowWithNames(
  rows: readonly SampleRow[],
  names: readonly string[],
): { row: SampleRow; found: number } | undefined {
  const wanted = new Set(names.map(foldName));
  const counts = rows.map(({ values }) => wanted.intersection(new Set(values.map(foldName))).size);
  const found = Math.max(0, ...counts);
  return found > 0 ? { row: rows[counts.indexOf(found)], found } : undefined;
}

/** The row of column names, below any titles; nothing if the rows leave it in doubt. */
export function likelyHeader(rows: readonly SampleRow[]): SampleRow | undefined {
  const [first] = rows;
  const usual = Math.max(
    median(rows.map(({ filled }) => filled)),
    Math.min(2, ...rows.slice(1).map(widthOf), widest(rows)),
  );
  // A table's corner is often left empty, above a column of labels.
  const at = rows.findIndex(({ values, filled }) => filled + Number(values[0] === "" && filled > 1) >= usual);
  const isPlain = ({ values }: SampleRow): boolean => values.every((value) => !isData(value) || YEAR.test(value));
  if (at === 0) return isPlain(first) ? first : undefined;
  const typedBelow = rows.slice(at + 1).some((row) => !isPlain(row));
  if (isPlain(rows[at]) && (rows[at].setApart || typedBelow)) return rows[at];
  const spansTable = first.filled > 1 && widthOf(first) >= median(rows.map(widthOf)) && !rows[1].setApart;
  return spansTable && isPlain(first) && !isPlain(rows[1]) ? first : undefined;
}

const YEAR = /^(?:19|20)\d\d$/;

function isData(value: string): boolean {
  return (respellNumber(value, ".") ?? respellNumber(value, ",") ?? respellDate(value, "day-first") ??
    respellDate(value, "month-first")) !== undefined;
}

function widthOf({ values }: SampleRow): number {
  return values.length;
}

function widest(rows: readonly SampleRow[]): number {
  return Math.max(...rows.map(({ filled }) => filled));
}

export function median(counts: readonly number[]): number {
  return counts.toSorted((a, b) => a - b)[counts.length >> 1] ?? 0;
}
