// The functions of formulas that only Hop has.
import { textLiteral } from "../../sql.ts";
import { provided } from "./java_values.ts";
import {
  choose,
  dayOf,
  failing,
  finder,
  giving,
  isError,
  isNotAvailable,
  listed,
  literalOf,
  MANY,
  requireNumbers,
  risky,
  SHARED_FUNCTIONS,
  type SheetFunction,
  type SheetFunctions,
  taking,
  truth,
} from "./sheet_functions.ts";
import { type Cell, eachBranch, NOT_AVAILABLE, type Plain, type Sheet } from "./sheet_values.ts";
import { unsupported } from "./syntax.ts";

const math = (name: string): SheetFunction => giving("number", 1, (sheet, cell) => `${name}(${sheet.number(cell)})`);
const rounding = (mode: string, least = 2): SheetFunction =>
  giving(
    "number",
    [least, 2],
    (sheet, cell, places) => `round_by(${sheet.number(cell)}, ${places ? sheet.whole(places) : 0}, '${mode}')`,
  );
const ofTwo = (sql: (a: string, b: string) => string): SheetFunction =>
  risky(giving("number", 2, (sheet, a, b) => sql(sheet.number(a), sheet.number(b))));
const toMultiple = (name: string): SheetFunction =>
  ofTwo((a, b) =>
    provided(
      `(${a} > 0 AND ${b} < 0) IS NOT TRUE`,
      `CASE WHEN ${a} = 0 THEN 0 ELSE ${name}(${a} / ${b}) * ${b} END`,
      "The signs differ",
    )
  );
const awayFromZero = (size: (sql: string) => string): SheetFunction =>
  giving(
    "number",
    1,
    (sheet, cell) => `(${size(`abs(${sheet.number(cell)})`)} * CASE WHEN ${sheet.number(cell)} < 0 THEN -1 ELSE 1 END)`,
  );

function firstThat(sheet: Sheet, cases: (readonly [test: Cell, value: Cell])[], otherwise: Cell): Cell {
  return cases.reduceRight((rest, [test, value]) => choose(sheet, test, value, rest), otherwise);
}

function pairsOf(cells: Cell[]): [Cell, Cell][] {
  return Array.from({ length: cells.length >> 1 }, (_, i) => [cells[2 * i], cells[2 * i + 1]]);
}

function fixed(sheet: Sheet, cell: Cell, places: Cell | undefined, mask: (fraction: string) => string): string {
  const count = Number(places ? literalOf(places, "A number of decimals") : 2);
  if (!Number.isInteger(count) || count > 30) throw unsupported(`Showing ${count} decimals`);
  const fraction = count > 0 ? `.${"0".repeat(count)}` : "";
  return `number_to_str(round_by(${sheet.number(cell)}, ${count}, 'half_up'), '${mask(fraction)}')`;
}

const DATE_CODES = new Map(Object.entries({
  yyyy: "yyyy",
  yy: "yy",
  mmmm: "MMMM",
  mmm: "MMM",
  mm: "MM",
  m: "M",
  dddd: "EEEE",
  ddd: "EEE",
  dd: "dd",
  d: "d",
  hh: "HH",
  h: "H",
  ss: "ss",
  s: "s",
}));

function formatted(sheet: Sheet, cell: Cell, given: Cell): string {
  const format = literalOf(given, "A format of TEXT");
  requireNumbers(cell, "TEXT");
  if (/^\$?[#,]*[0,]*(\.[0#]+)?%?$/.test(format) && /[0#]/.test(format) && !/,(\.|%|$)/.test(format)) {
    return `number_to_str(CAST(${sheet.number(cell)} AS decimal), '${format}', '.,', 'half_up')`;
  }
  const lower = format.toLowerCase();
  if (!/^[-/:., ymdhs]+$/.test(lower)) throw unsupported(`The format ${format} of TEXT`);
  const mask = lower.replace(/([a-z])\1*/g, (code, _, at: number) => {
    const isMinutes = /^mm?$/.test(code) && (/h\W*$/.test(lower.slice(0, at)) || /^m+\W*s/.test(lower.slice(at)));
    if (!DATE_CODES.has(code)) throw unsupported(`The format ${format} of TEXT`);
    return isMinutes ? code : DATE_CODES.get(code)!;
  });
  return `date_to_str(${sheet.date(cell)}, ${textLiteral(mask)})`;
}

function counting(test: (plain: Plain) => string): SheetFunction {
  return giving(
    "integer",
    MANY,
    (_, ...cells) => `(${cells.map((cell) => `CAST(${eachBranch(cell, test)} IS TRUE AS integer)`).join(" + ")})`,
  );
}

const DATE_FORMS = [
  [String.raw`\d{4}-\d\d?-\d\d?( .*)?`, "yyyy-MM-dd"],
  [String.raw`\d{4}/\d\d?/\d\d?( .*)?`, "yyyy/MM/dd"],
  [String.raw`\d\d?/\d\d?/\d{4}( .*)?`, "MM/dd/yyyy"],
];

function dateValue(sheet: Sheet, cell: Cell): string {
  const text = sheet.text(cell);
  const cases = DATE_FORMS.map(([form, mask]) =>
    `WHEN regex(${text}, '${form}') THEN str_to_date(${text}, '${mask}', 'java')`
  );
  return `CASE ${
    cases.join(" ")
  } WHEN NULLIF(${text}, '') IS NULL THEN NULL WHEN error('DATEVALUE cannot read the text') THEN NULL END`;
}

function timeValue(sheet: Sheet, cell: Cell): string {
  const text = sheet.text(cell), part = (n: number): string => `CAST('0' || split_part(${text}, ':', ${n}) AS number)`;
  const days = `(${part(1)} * 3600 + ${part(2)} * 60 + ${part(3)}) / 86400`;
  return provided(
    String.raw`regex(${text}, '([01]?\d|2[0-3])(:[0-5]\d){1,2}') IS NOT FALSE`,
    days,
    "TIMEVALUE cannot read the text",
  );
}

export const EXCEL_FUNCTIONS: SheetFunctions = {
  ...SHARED_FUNCTIONS,
  IFERROR: taking(
    2,
    (sheet, cell, otherwise) => choose(sheet, isError(sheet, cell), otherwise, { ...cell, faults: [] }),
    true,
  ),
  IFNA: taking(2, (sheet, cell, otherwise) => choose(sheet, isNotAvailable(sheet, cell), otherwise, cell), true),
  IFS: taking([2, 128], (sheet, ...cells) => firstThat(sheet, pairsOf(cells), NOT_AVAILABLE), true),
  SWITCH: risky(
    taking([3, 128], (sheet, cell, ...rest) =>
      firstThat(
        sheet,
        pairsOf(rest).map(([key, value]) => [truth(sheet.compare("=", cell, key)), value]),
        rest.length % 2 ? rest.at(-1)! : NOT_AVAILABLE,
      )),
  ),
  CHOOSE: risky(
    taking(
      [2, 64],
      (sheet, index, ...values) =>
        firstThat(sheet, values.map((value, i) => [truth(`(${sheet.whole(index)} = ${i + 1})`), value]), {
          condition: "error('CHOOSE has no such value')",
          then: NOT_AVAILABLE,
          otherwise: NOT_AVAILABLE,
        }),
    ),
  ),
  ISNONTEXT: giving(
    "boolean",
    1,
    (_, cell) =>
      `(${eachBranch(cell, ({ sql, kind }) => kind === "string" ? `(${sql} IS NULL)` : "TRUE")} IS NOT FALSE)`,
  ),

  SEARCH: finder((sql) => `upper(${sql})`),
  PROPER: giving(
    "string",
    1,
    (sheet, text) =>
      `capitalize(lower(${sheet.text(text)}), ${textLiteral(" \t\n!\"#$%&'()*+,-./0123456789:;<=>?@[\\]^_`{|}~")})`,
  ),
  CONCAT: SHARED_FUNCTIONS.CONCATENATE,
  CLEAN: giving("string", 1, (sheet, text) => String.raw`regexp_replace(${sheet.text(text)}, '[\x00-\x1f]', '', 'g')`),
  CHAR: taking(
    1,
    (sheet, code) =>
      failing(
        "string",
        `${sheet.whole(code)} NOT BETWEEN 0 AND 255`,
        `chr(${sheet.whole(code)})`,
        "No character has this code",
      ),
  ),
  // Hop gives the code as text.
  CODE: taking(
    1,
    (sheet, text) =>
      failing("string", `${sheet.text(text)} = ''`, `CAST(ascii(${sheet.text(text)}) AS string)`, "The text is empty"),
  ),
  TEXT: giving("string", 2, formatted),
  DOLLAR: giving(
    "string",
    [1, 2],
    (sheet, cell, places) => fixed(sheet, cell, places, (end) => `$#,##0${end};($#,##0${end})`),
  ),
  FIXED: giving("string", [1, 3], (sheet, cell, places, plain) => {
    const shown = (digits: string): string => fixed(sheet, cell, places, (end) => digits + end);
    return plain ? `CASE WHEN ${sheet.truth(plain)} THEN ${shown("0")} ELSE ${shown("#,##0")} END` : shown("#,##0");
  }),

  ...Object.fromEntries(
    "sign sin cos tan atan sinh cosh tanh asinh degrees radians".split(" ").map((
      name,
    ) => [name.toUpperCase(), math(name)]),
  ),
  ...Object.fromEntries(
    "sqrt exp ln log10 asin acos acosh atanh".split(" ").map((name) => [name.toUpperCase(), risky(math(name))]),
  ),
  PI: giving("number", 0, () => "pi()"),
  RAND: giving("number", 0, () => "random()"),
  LOG: risky(
    giving(
      "number",
      [1, 2],
      (sheet, cell, base) =>
        base ? `(ln(${sheet.number(cell)}) / ln(${sheet.number(base)}))` : `log10(${sheet.number(cell)})`,
    ),
  ),
  POWER: ofTwo((a, b) => `power(${a}, ${b})`),
  ATAN2: ofTwo((x, y) => `atan2(${y}, ${x})`),
  QUOTIENT: ofTwo((a, b) => `trunc(${a} / ${b})`),
  CEILING: toMultiple("ceil"),
  FLOOR: toMultiple("floor"),
  ROUND: rounding("half_up"),
  ROUNDUP: rounding("up"),
  ROUNDDOWN: rounding("down"),
  TRUNC: rounding("down", 1),
  EVEN: awayFromZero((size) => `ceil(${size} / 2) * 2`),
  ODD: awayFromZero((size) => `(ceil((${size} + 1) / 2) * 2 - 1)`),
  COUNT: counting(({ sql, kind }) => kind === "string" || kind === "boolean" ? "FALSE" : `(${sql} IS NOT NULL)`),
  COUNTA: counting(({ sql, isCell }) => isCell ? `(${sql} IS NOT NULL)` : "TRUE"),
  DELTA: ofTwo((a, b) => `CAST(CAST(${a} = ${b} AS integer) AS number)`),
  SUMSQ: giving(
    "number",
    MANY,
    (sheet, ...cells) =>
      listed(sheet, cells, (all) => `(${all.map((sql) => `COALESCE(power(${sql}, 2), 0)`).join(" + ")})`),
  ),

  TIME: giving("number", 3, (sheet, ...parts) => {
    const [hours, minutes, seconds] = parts.map((part) => sheet.whole(part));
    return `(CAST((${hours} * 3600 + ${minutes} * 60 + ${seconds}) % 86400 AS number) / 86400)`;
  }),
  DAYS: giving("integer", 2, (sheet, to, from) => `(${dayOf(sheet, to)} - ${dayOf(sheet, from)})`),
  DATEVALUE: risky(giving("timestamp", 1, dateValue)),
  TIMEVALUE: risky(giving("number", 1, timeValue)),
  EDATE: risky(
    giving(
      "timestamp",
      2,
      (sheet, date, months) =>
        `(${filledDate(sheet, date)} + make_interval(months => CAST(trunc(${sheet.number(months)}) AS integer)))`,
    ),
  ),
  EOMONTH: risky(giving("timestamp", 2, (sheet, date, months) => {
    const ahead = `CAST(trunc(${sheet.number(months)}) AS integer) + 1`;
    return `(date_trunc('month', ${filledDate(sheet, date)}) + make_interval(months => ${ahead}, days => -1))`;
  })),
};

/** Months from an empty cell lead to days in 1900 that Excel counts its own way, so that row is rejected. */
function filledDate(sheet: Sheet, date: Cell): string {
  return "kind" in date && date.kind === "timestamp" ? `not_null(${date.sql})` : sheet.date(date);
}
