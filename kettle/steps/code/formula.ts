import { converted } from "../../convert.ts";
import { type KettleField, typeOf } from "../../fields.ts";
import { nullOf } from "../../sql.ts";
import type { KettleStep } from "../../step.ts";
import { calculateChecked, type Checked } from "../rows/checked.ts";
import { EXCEL_FUNCTIONS } from "./excel_functions.ts";
import { formulaField, withField } from "./results.ts";
import { sheetExpression } from "./sheet_expression.ts";
import { OPEN_FORMULA_FUNCTIONS } from "./sheet_functions.ts";
import { branchesOf, type Cell, eachBranch, isNumeric, type Plain, Sheet, shortest } from "./sheet_values.ts";
import { mismatch } from "./syntax.ts";

const namesOf = (names: string[]): string => names.sort().map((name) => `\`${name}\``).join(", ");

export const formula: KettleStep = {
  ids: ["Formula"],
  title: "Formula",
  becomes: ["calculate"],
  perRow: true,
  notes: [
    `Kettle's formulas have ${namesOf(Object.keys(OPEN_FORMULA_FUNCTIONS))}.`,
    `Hop's also have ${namesOf(Object.keys(EXCEL_FUNCTIONS).filter((name) => !(name in OPEN_FORMULA_FUNCTIONS)))}.`,
    "Other functions are refused, and so is arithmetic on dates in Kettle's.",
    "`NOW()` is when the run began. In Hop's, an empty cell as the result for a String is always NULL.",
  ],
  lower(step) {
    const input = step.input(), sheet = new Sheet(step.file.isHop), results: Checked[] = [];
    // In Hop, a formula's own name stands for the field that it replaces.
    const aliases = new Map<string, string>(), formulas = step.xml.all("formulas/formula", "formula");
    for (const xml of sheet.isExcel ? formulas : []) {
      if (xml.text("replace_field")) aliases.set(xml.text("field_name") ?? "", xml.required("replace_field"));
    }
    let rows = input;
    for (const xml of formulas) {
      const source = xml.child("formula_string", "formula"), result = formulaField(step, rows, xml);
      const field = (name: string): KettleField => step.field(rows, aliases.get(name) ?? name, source);
      const sql = source.within(() => {
        const cell = sheetExpression(source.required(), { sheet, field, nullIsMissing: !!xml.flag("set_na") });
        const declared = typeOf(xml.child("value_type"))?.type;
        if (declared !== result.type && (declared === "string" || declared === "number")) {
          throw mismatch(`Replacing the ${result.type} field ${result.name} by a ${declared}`);
        }
        return resultOf(sheet, cell, result);
      });
      results.push({ result, sql, blamed: xml.text("field_name") ?? "" });
      rows = withField(rows, result);
    }
    return calculateChecked(step, input, results, "Formula001");
  },
};

function resultOf(sheet: Sheet, cell: Cell, field: KettleField): string {
  const branches = branchesOf(cell).filter(({ kind }) => kind);
  if (branches.length === 0) return nullOf(field);
  const hasText = branches.some(({ kind }) => kind === "string");
  return eachBranch(cell, (plain) => (sheet.isExcel ? excelResult : kettleResult)(sheet, plain, field, hasText));
}

/** The masks of the field play no part. */
function asType(sql: string, from: KettleField["type"], { type, isTimestamp }: KettleField): string {
  return converted(sql, { name: "", type: from }, { name: "", type, isTimestamp });
}

function excelResult(sheet: Sheet, plain: Plain, field: KettleField, hasText: boolean): string {
  const { type } = field, { kind, sql } = plain;
  if (kind === "boolean") {
    if (type !== "boolean") throw mismatch(`A truth value as the ${type} field ${field.name}`);
    return sql;
  }
  if (kind === "string") return asType(sql, kind, field);
  if (type === "timestamp") return sheet.date(plain);
  if (type !== "string" && type !== "boolean") return asType(sheet.number(plain), "number", field);
  // Hop drops a number here, unless an earlier row gave the field's own type.
  if (hasText || type === "boolean") throw mismatch(`A number as the ${type} field ${field.name}`);
  return nullOf(field);
}

function kettleResult(_: Sheet, plain: Plain, field: KettleField, hasText: boolean): string {
  const { sql, kind } = plain;
  if (field.type === "string" && (kind === "boolean" || hasText && isNumeric(plain))) {
    return kind === "decimal" ? shortest(sql) : `CAST(${sql} AS string)`;
  }
  if (kind === "boolean" && field.type === "timestamp") {
    return `CASE WHEN error('The result is not a date') THEN ${nullOf(field)} END`;
  }
  if (plain.isCell || !isNumeric(plain)) return asType(sql, kind!, field);
  // What Kettle computes is a BigNumber.
  const decimal = asType(sql, kind!, { name: "", type: "decimal" });
  if (field.type === "decimal" && sql.includes(", 34)")) return `CAST(${shortest(decimal)} AS decimal)`;
  return kind === field.type ? sql : asType(decimal, "decimal", field);
}
