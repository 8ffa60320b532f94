// The functions of formulas that Kettle and Hop share.
import { provided } from "./java_values.ts";
import {
  branchesOf,
  type Cell,
  eachBranch,
  isNumeric,
  type Kind,
  NOT_AVAILABLE,
  type Plain,
  type Sheet,
  UNFORESEEN,
} from "./sheet_values.ts";
import { mismatch, unsupported } from "./syntax.ts";

export interface SheetFunction {
  readonly least: number;
  readonly most: number;
  /** Its `faults` already allow for those of its operands. */
  readonly handlesFaults?: boolean;
  apply(sheet: Sheet, ...operands: Cell[]): Cell;
}

export type SheetFunctions = Readonly<Record<string, SheetFunction>>;
type Count = number | readonly [least: number, most: number];
export const MANY: Count = [1, 255];

export function taking(count: Count, apply: SheetFunction["apply"], handlesFaults?: boolean): SheetFunction {
  const [least, most] = typeof count === "number" ? [count, count] : count;
  return { least, most, apply, handlesFaults };
}

export function giving(
  kind: Kind | "numeric",
  count: Count,
  sql: (sheet: Sheet, ...operands: Cell[]) => string,
): SheetFunction {
  return taking(
    count,
    (sheet, ...operands) => ({ kind: kind === "numeric" ? sheet.numeric : kind, sql: sql(sheet, ...operands) }),
  );
}

/** For a function that may fail in a way that `ISERROR` cannot see. */
export function risky(inner: SheetFunction): SheetFunction {
  return { ...inner, apply: (...given) => ({ ...inner.apply(...given), faults: [UNFORESEEN] }) };
}

export function failing(kind: Kind, fault: string, sql: string, message: string): Plain {
  return { kind, sql: provided(`(${fault}) IS NOT TRUE`, sql, message), faults: [fault] };
}

export function literalOf(cell: Cell, what: string): string {
  if (!("literal" in cell) || cell.literal === undefined) throw unsupported(`${what} that is not written out`);
  return cell.literal;
}

export function choose(sheet: Sheet, test: Cell, then: Cell, otherwise: Cell): Cell {
  const condition = sheet.truth(test);
  const within = (cell: Cell, guard: string): string[] =>
    (cell.faults ?? []).map((fault) => fault === UNFORESEEN ? fault : `(${guard} AND ${fault})`);
  const faults = [...test.faults ?? [], ...within(then, condition), ...within(otherwise, `NOT ${condition}`)];
  return { condition, then, otherwise, faults };
}

/** Whether it is #N/A. Kettle also counts an empty cell. */
export function isMissing(sheet: Sheet, cell: Cell): string {
  return `(${
    eachBranch(
      cell,
      ({ sql, isCell }) => isCell && sheet.isExcel ? "TRUE" : `CASE WHEN ${sql} IS NOT NULL THEN TRUE END`,
    )
  } IS NULL)`;
}

function isFaulty({ faults = [] }: Cell): string {
  if (faults.includes(UNFORESEEN)) throw unsupported("Testing this expression for an error");
  return faults.length > 0 ? `((${faults.join(" OR ")}) IS TRUE)` : "FALSE";
}

export const truth = (sql: string): Plain => ({ kind: "boolean", sql });
export const isError = (sheet: Sheet, cell: Cell): Plain => truth(`(${isFaulty(cell)} OR ${isMissing(sheet, cell)})`);
export const isNotAvailable = (sheet: Sheet, cell: Cell): Plain =>
  truth(
    cell.faults?.length && !cell.faults.includes(UNFORESEEN)
      ? `(NOT ${isFaulty(cell)} AND ${isMissing(sheet, cell)})`
      : isMissing(sheet, cell),
  );

function isOfKind(test: (plain: Plain) => boolean): SheetFunction {
  return taking(1, (_, cell) => {
    const sql = `(${eachBranch(cell, (plain) => test(plain) ? `(${plain.sql} IS NOT NULL)` : "FALSE")} IS TRUE)`;
    return truth(cell.faults?.length ? `(NOT ${isFaulty(cell)} AND ${sql})` : sql);
  }, true);
}

/** Excel leaves out empty cells. #N/A in any operand is the result, which SQL's AND and OR would hide. */
function logical(combine: (bits: string[]) => string, empty: string): SheetFunction {
  return giving("boolean", MANY, (sheet, ...cells) =>
    combine(cells.map((cell) => {
      const isSkipped = sheet.isExcel && "isCell" in cell && cell.isCell && cell.kind === "boolean";
      return `CAST(${isSkipped ? `COALESCE(${cell.sql}, ${empty})` : sheet.truth(cell)} AS integer)`;
    })));
}

/** The numbers among the operands, with NULL for a cell that Excel leaves out; and a test that none is #N/A. */
export function listed(sheet: Sheet, cells: Cell[], combine: (numbers: string[]) => string): string {
  const isSkipped = (cell: Cell): cell is Plain => sheet.isExcel && "isCell" in cell && !!cell.isCell;
  const numbers = cells.map((cell) => {
    if (!isSkipped(cell)) return sheet.number(cell);
    return cell.kind === "string" || cell.kind === "boolean"
      ? "CAST(NULL AS number)"
      : sheet.number({ ...cell, isCell: false });
  });
  const tests = numbers.filter((_, i) => !isSkipped(cells[i]) && !("literal" in cells[i])).map((sql) =>
    `${sql} IS NOT NULL`
  );
  return tests.length > 0 ? `CASE WHEN ${tests.join(" AND ")} THEN ${combine(numbers)} END` : combine(numbers);
}

const sumOf = (numbers: string[]): string => `(${numbers.map((sql) => `COALESCE(${sql}, 0)`).join(" + ")})`;
const extreme = (name: string): SheetFunction =>
  giving(
    "numeric",
    MANY,
    (sheet, ...cells) => listed(sheet, cells, (all) => `COALESCE(${name}(${all.join(", ")}), 0)`),
  );
/** `first` is what Excel gives for its day 0. */
const datePart = (part: string, first?: number): SheetFunction =>
  giving("integer", 1, (sheet, cell) => {
    const date = sheet.date(cell), sql = `CAST(floor(date_part('${part}', ${date})) AS integer)`;
    return sheet.isExcel && first !== undefined
      ? `CASE WHEN date_part('year', ${date}) < 1900 THEN ${first} ELSE ${sql} END`
      : sql;
  });
const ofText = (name: string): SheetFunction => giving("string", 1, (sheet, text) => `${name}(${sheet.text(text)})`);

function edge(side: string): SheetFunction {
  return taking([1, 2], (sheet, text, count) => {
    const size = count ? sheet.whole(count) : "1", sql = `${side}(${sheet.text(text)}, ${size})`;
    return /^\d+$/.test(size)
      ? { kind: "string", sql }
      : failing("string", `${size} < 0`, sql, "The length is negative");
  });
}

export function finder(fold: (sql: string) => string): SheetFunction {
  return taking([2, 3], (sheet, part, text, start) => {
    const from = start && sheet.whole(start), whole = fold(sheet.text(text));
    const at = `strpos(${from ? `substr(${whole}, ${from})` : whole}, ${fold(sheet.text(part))})`;
    return failing(
      "integer",
      from ? `${from} < 1 OR ${at} = 0` : `${at} = 0`,
      from ? `${at} + ${from} - 1` : at,
      "The text was not found",
    );
  });
}

const isOdd = (sheet: Sheet, cell: Cell): string => `(trunc(${sheet.number(cell)}) % 2 <> 0)`;

export const SHARED_FUNCTIONS: SheetFunctions = {
  TRUE: giving("boolean", 0, () => "TRUE"),
  FALSE: giving("boolean", 0, () => "FALSE"),
  NA: taking(0, () => NOT_AVAILABLE),
  IF: taking([2, 3], (sheet, test, then, otherwise = truth("FALSE")) => {
    const isCell = !sheet.isExcel && "isCell" in otherwise && otherwise.isCell;
    // Kettle takes an empty third operand for a missing one.
    const last = isCell ? choose(sheet, truth(`(${otherwise.sql} IS NULL)`), truth("FALSE"), otherwise) : otherwise;
    return choose(sheet, test, then, last);
  }, true),
  AND: logical((bits) => `(${bits.join(" * ")} = 1)`, "TRUE"),
  OR: logical((bits) => `(${bits.join(" + ")} > 0)`, "FALSE"),
  XOR: logical((bits) => `((${bits.join(" + ")}) % 2 = 1)`, "FALSE"),
  NOT: giving("boolean", 1, (sheet, cell) => `(NOT ${sheet.truth(cell)})`),
  ISBLANK: giving("boolean", 1, (sheet, cell) => {
    if (!sheet.isExcel) return isMissing(sheet, cell);
    return `(${eachBranch(cell, ({ sql, isCell }) => isCell ? `(${sql} IS NULL)` : "FALSE")} IS TRUE)`;
  }),
  ISNA: taking(1, isNotAvailable, true),
  ISERROR: taking(1, isError, true),
  ISERR: taking(1, (_, cell) => truth(isFaulty(cell)), true),
  ISNUMBER: isOfKind((plain) => isNumeric(plain) || plain.kind === "timestamp"),
  ISTEXT: isOfKind(({ kind }) => kind === "string"),
  ISLOGICAL: isOfKind(({ kind }) => kind === "boolean"),
  ISODD: giving("boolean", 1, isOdd),
  ISEVEN: giving("boolean", 1, (sheet, cell) => `(NOT ${isOdd(sheet, cell)})`),

  LEN: giving("integer", 1, (sheet, text) => `length(${sheet.text(text)})`),
  UPPER: ofText("full_upper"),
  LOWER: ofText("full_lower"),
  TRIM: giving("string", 1, (sheet, text) => `regexp_replace(strip(${sheet.text(text)}), ' +', ' ', 'g')`),
  LEFT: edge("left"),
  RIGHT: edge("right"),
  MID: taking(3, (sheet, text, start, count) => {
    const [from, size] = [sheet.whole(start), sheet.whole(count)],
      sql = `substr(${sheet.text(text)}, ${from}, ${size})`;
    if (/^[1-9]\d* \d+$/.test(`${from} ${size}`)) return { kind: "string", sql };
    return failing("string", `${from} < 1 OR ${size} < 0`, sql, "The position or the length is too small");
  }),
  CONCATENATE: giving("string", MANY, (sheet, ...texts) => `(${texts.map((text) => sheet.text(text)).join(" || ")})`),
  EXACT: giving("boolean", 2, (sheet, a, b) => `(${sheet.text(a)} = ${sheet.text(b)})`),
  FIND: finder((sql) => sql),
  SUBSTITUTE: giving("string", [3, 4], (sheet, text, old, fresh, which) => {
    const [whole, part, other] = [text, old, fresh].map((cell) => sheet.text(cell));
    if (!which) return `replace(${whole}, ${part}, ${other})`;
    const count = Number(literalOf(which, "An occurrence for SUBSTITUTE"));
    if (!Number.isInteger(count) || count < 1 || count > 20) {
      throw unsupported(`The occurrence ${count} for SUBSTITUTE`);
    }
    const before = Array.from({ length: count }, (_, i) => `split_part(${whole}, ${part}, ${i + 1})`).join(
      ` || ${part} || `,
    );
    const isThere = `${part} <> '' AND starts_with(${whole}, ${before} || ${part})`;
    return `CASE WHEN ${isThere} THEN ${before} || ${other} || substr(${whole}, length(${before} || ${part}) + 1) ELSE ${whole} END`;
  }),
  REPLACE: taking(4, (sheet, given, start, count, fresh) => {
    const text = sheet.text(given), from = sheet.whole(start), size = sheet.whole(count);
    const sql = `left(${text}, ${from} - 1) || ${sheet.text(fresh)} || substr(${text}, ${from} + ${size})`;
    return failing("string", `${from} < 1 OR ${size} < 0`, sql, "The position or the length is too small");
  }),
  REPT: giving("string", 2, (sheet, text, count) => `repeat(${sheet.text(text)}, ${sheet.whole(count)})`),
  T: giving(
    "string",
    1,
    (sheet, cell) => eachBranch(cell, (plain) => plain.kind === "string" ? sheet.text(plain) : "''"),
  ),
  VALUE: risky(giving("numeric", 1, (sheet, cell) => sheet.number(cell))),

  ABS: giving("numeric", 1, (sheet, cell) => `abs(${sheet.number(cell)})`),
  INT: giving("numeric", 1, (sheet, cell) => `floor(${sheet.number(cell)})`),
  MOD: taking(2, (sheet, ...cells) => {
    const [a, b] = cells.map((cell) => sheet.number(cell));
    return { kind: sheet.numeric, sql: `(${a} - ${b} * floor(${a} / ${b}))`, faults: [`${b} = 0`] };
  }),
  SUM: giving("numeric", MANY, (sheet, ...cells) => listed(sheet, cells, sumOf)),
  MAX: extreme("greatest"),
  MIN: extreme("least"),
  AVERAGE: risky(
    giving(
      "numeric",
      MANY,
      (sheet, ...cells) =>
        listed(
          sheet,
          cells,
          (all) => `(${sumOf(all)} / (${all.map((sql) => `CAST(${sql} IS NOT NULL AS integer)`).join(" + ")}))`,
        ),
    ),
  ),

  NOW: giving("timestamp", 0, () => "now()"),
  TODAY: giving("timestamp", 0, () => "date_trunc('day', now())"),
  YEAR: datePart("year", 1900),
  MONTH: datePart("month", 1),
  DAY: datePart("day", 0),
  HOUR: datePart("hour"),
  MINUTE: datePart("minute"),
  SECOND: datePart("second"),
  WEEKDAY: giving("integer", [1, 2], (sheet, date, type) => {
    const way = type ? literalOf(type, "A kind of WEEKDAY") : "1";
    if (!/^[123]$/.test(way)) throw unsupported(`The kind ${way} of WEEKDAY`);
    return `CAST(date_part('${way === "1" ? "dow" : "isodow"}', ${sheet.date(date)}) + ${2 - Number(way)} AS integer)`;
  }),
  DATE: giving("timestamp", 3, (sheet, ...parts) => {
    const [year, month, day] = parts.map((part) => sheet.whole(part));
    const full = sheet.isExcel && !(Number(year) >= 1900)
      ? `${year} + CASE WHEN ${year} < 1900 THEN 1900 ELSE 0 END`
      : year;
    return `CAST(make_date(${full}, 1, 1) + make_interval(months => ${month} - 1, days => ${day} - 1) AS timestamp)`;
  }),
};

export const dayOf = (sheet: Sheet, cell: Cell): string => `CAST(${sheet.date(cell)} AS date)`;

/** Kettle reads no further than it must, so #N/A in a later operand does not count. */
function stoppingAt(last: string, other: string): SheetFunction {
  return taking(MANY, (sheet, ...cells) =>
    cells.reduceRight((rest, cell) => {
      const [then, otherwise] = last === "TRUE" ? [truth(last), rest] : [rest, truth(last)];
      const choice = choose(sheet, cell, then, otherwise);
      return { ...truth(sheet.truth(choice)), faults: choice.faults };
    }, truth(other)), true);
}

export const OPEN_FORMULA_FUNCTIONS: SheetFunctions = {
  ...SHARED_FUNCTIONS,
  AND: stoppingAt("FALSE", "TRUE"),
  OR: stoppingAt("TRUE", "FALSE"),
  ISERROR: taking(1, (sheet, cell) => "isCell" in cell && cell.isCell ? truth("FALSE") : isError(sheet, cell), true),
  TEXT: giving("string", 1, (sheet, cell) => sheet.text(cell)),
  DAYS: giving(
    "integer",
    2,
    (sheet, from, to) => `((CAST(${sheet.date(to)} AS integer) - CAST(${sheet.date(from)} AS integer)) / 86400000)`,
  ),
  DATEDIF: giving("integer", 3, (sheet, from, to, given) => {
    const unit = literalOf(given, "A unit of DATEDIF"), [start, end] = [dayOf(sheet, from), dayOf(sheet, to)];
    if (unit === "d") return `(${end} - ${start})`;
    if (unit !== "y") throw unsupported(`The unit ${unit} of DATEDIF`);
    // Dates as numbers such as 20300131. A year from 29 February is over on the 28th.
    const digits = (day: string): string => `CAST(date_to_str(${day}, 'yyyyMMdd') AS integer)`;
    const first = digits(`least(${start}, ${end})`), last = digits(`greatest(${start}, ${end})`);
    const years = `(${last} - ${first} + CAST(${first} % 10000 = 229 AS integer)) / 10000`;
    return `(${years} * CASE WHEN ${start} <= ${end} THEN 1 WHEN ${start} > ${end} THEN -1 END)`;
  }),
};

export function requireNumbers(cell: Cell, what: string): void {
  if (branchesOf(cell).some(({ kind }) => kind === "string" || kind === "boolean")) throw mismatch(`${what} of text`);
}
