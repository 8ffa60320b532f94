// A spreadsheet's formula as SQL with the same meaning.
import type { KettleField } from "../../fields.ts";
import { column, templateLiteral, textLiteral } from "../../sql.ts";
import { hasVariables } from "../../text.ts";
import { EXCEL_FUNCTIONS } from "./excel_functions.ts";
import { OPEN_FORMULA_FUNCTIONS } from "./sheet_functions.ts";
import { branchesOf, type Cell, type Plain, type Sheet, UNFORESEEN } from "./sheet_values.ts";
import { bounded, entryOf, type Grammar, mismatch, parseExpression, type Syntax, unsupported } from "./syntax.ts";

const COMPARISONS = ["=", "<>", "<", "<=", ">", ">="];
const GRAMMAR: Omit<Grammar, "separator"> = {
  tokens:
    /\s+|(?<number>(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|\$\{[^${}]+\})|"(?<text>(?:[^"]|"")*)"|\[(?<field>[^\]]+)\]|(?<name>[a-z_][\w.]*)|(?<sign><>|[<>]=|[-+*/^%&=<>(),;])/iy,
  levels: [COMPARISONS, ["&"], ["+", "-"], ["*", "/"], ["^"]],
  prefixes: ["-", "+"],
};

/** Unlike Excel, Hop reads -2^2 as -(2^2). */
const EXCEL = { separator: ",", prefixLevel: GRAMMAR.levels.length - 1 };

export interface SheetScope {
  readonly sheet: Sheet;
  field(name: string): KettleField;
  /** NULL is #N/A, and not an empty cell. */
  readonly nullIsMissing: boolean;
}

export function sheetExpression(source: string, scope: SheetScope): Cell {
  return cellOf(
    parseExpression(source.replace(/^\s*=/, ""), { ...GRAMMAR, ...scope.sheet.isExcel ? EXCEL : { separator: ";" } }),
    scope,
  );
}

function cellOf(syntax: Syntax, scope: SheetScope): Cell {
  const { text } = syntax, { sheet } = scope;
  switch (syntax.kind) {
    case "number":
      if (/^\d{1,15}$/.test(text)) return { kind: "integer", sql: text, literal: String(Number(text)) };
      if (!hasVariables(text)) {
        return { kind: sheet.numeric, sql: `CAST('${text}' AS ${sheet.numeric})`, literal: text };
      }
      if (!sheet.isExcel) throw unsupported("A variable in a formula");
      return { kind: "number", sql: `CAST(${templateLiteral(text)} AS number)` };
    case "text": {
      const literal = text.replaceAll('""', '"');
      if (sheet.isExcel && hasVariables(literal)) return { kind: "string", sql: templateLiteral(literal) };
      return { kind: "string", sql: textLiteral(literal), literal };
    }
    case "field":
      return fieldCell(scope.field(text), scope);
    case "operator": {
      const operands = syntax.operands.map((operand) => cellOf(operand, scope));
      return withFaultsOf(operands, operation(sheet, text, operands));
    }
    case "call": {
      const name = text.toUpperCase(), { length } = syntax.operands;
      const known = entryOf(sheet.isExcel ? EXCEL_FUNCTIONS : OPEN_FORMULA_FUNCTIONS, name);
      if (!known) throw unsupported(`The function ${name}`);
      if (length < known.least || length > known.most) {
        throw unsupported(`The function ${name} with ${length} operands`);
      }
      const operands = syntax.operands.map((operand) => cellOf(operand, scope)),
        result = known.apply(sheet, ...operands);
      return withFaultsOf(known.handlesFaults ? [] : operands, result);
    }
    default:
      if (/^(true|false)$/i.test(text)) return { kind: "boolean", sql: text.toUpperCase() };
      throw unsupported(`The name ${text} in a formula`);
  }
}

function withFaultsOf(operands: readonly Cell[], result: Cell): Cell {
  if ("sql" in result) bounded(result.sql);
  const readsText = "kind" in result && result.kind !== "string" && result.kind !== "boolean" &&
    result.kind !== "integer" &&
    operands.some((cell) => branchesOf(cell).some(({ kind }) => kind === "string"));
  const faults = [...operands, result].flatMap((cell) => cell.faults ?? []);
  return { ...result, faults: readsText ? [UNFORESEEN] : faults };
}

function fieldCell(field: KettleField, { sheet, nullIsMissing }: SheetScope): Plain {
  const { type } = field, isCell = !nullIsMissing;
  if (type === "binary") throw mismatch(`The Binary field ${field.name} in a formula`);
  if (type === "date") return { kind: "timestamp", sql: `CAST(${column(field)} AS timestamp)`, isCell };
  if (field.isTimestamp && !sheet.isExcel) {
    throw mismatch(`The Timestamp field ${field.name}, which Kettle's formulas read as NULL,`);
  }
  return { kind: type, sql: column(field), isCell };
}

function operation(sheet: Sheet, sign: string, [a, b]: readonly Cell[]): Cell {
  const kind = sheet.numeric;
  if (!b) {
    return sign === "+" ? a : { kind, sql: sign === "-" ? `(0 - ${sheet.operand(a)})` : `(${sheet.operand(a)} / 100)` };
  }
  if (COMPARISONS.includes(sign)) return { kind: "boolean", sql: sheet.compare(sign, a, b) };
  if (sign === "&") return { kind: "string", sql: `(${unbracketed(sheet.joined(a), "||")} || ${sheet.joined(b)})` };
  const left = sheet.operand(a), right = sheet.operand(b);
  if (sign === "^") {
    return { kind: "number", sql: `power(CAST(${left} AS number), CAST(${right} AS number))`, faults: [UNFORESEEN] };
  }
  if (sign !== "/") return { kind, sql: `(${unbracketed(left, sign)} ${sign} ${right})` };
  // Kettle keeps 34 decimals.
  const sql = sheet.isExcel ? `(${left} / ${right})` : `round(round(${left}, 40) / ${right}, 34)`;
  return { kind, sql, faults: [`${right} = 0`] };
}

/** Keeps a chain of one operator flat, since SQL limits how deep brackets go. */
function unbracketed(sql: string, sign: string): string {
  if (!sql.startsWith("(")) return sql;
  let outline = sql.slice(1, -1).replace(/'[^']*'|"[^"]*"/g, "x");
  for (let before = ""; before !== outline;) [before, outline] = [outline, outline.replace(/\([^()]*\)/g, "")];
  return outline.split(` ${sign} `).every((part) => /^\w*$/.test(part)) ? sql.slice(1, -1) : sql;
}
