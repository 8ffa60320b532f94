import type { KettleField } from "../../fields.ts";
import { nullOf } from "../../sql.ts";
import type { KettleStep } from "../../step.ts";
import { filterTo } from "../rows/branching.ts";
import { javaExpression } from "./java_expression.ts";
import { present, SQL_TYPES } from "./java_values.ts";
import { formulaField, sendRejected, withField } from "./results.ts";
import { mismatch } from "./syntax.ts";

const NOTES = [
  "Operators, casts and the common methods of strings, numbers, dates and `Math` become SQL. Other Java is refused.",
  "A `long` that overflows, or a `Math` function outside its range, fails the row.",
  "An emoji counts as one character, and `new Date()` is when the run began.",
];

export const janino: KettleStep = {
  ids: ["Janino"],
  title: "User defined Java expression",
  becomes: ["calculate"],
  perRow: true,
  notes: NOTES,
  lower(step) {
    const input = step.input(), results: [KettleField, string][] = [];
    let rows = input;
    for (const formula of step.xml.all("formula")) {
      const source = formula.child("formula_string"), field = formulaField(step, rows, formula);
      const sql = source.within(() => {
        const { sql, type } = javaExpression(source.required(), { field: (name) => step.field(rows, name, source) });
        if (type === "null") return nullOf(field);
        if (SQL_TYPES[type] !== field.type) throw mismatch(`A Java ${type} as the ${field.type} field ${field.name}`);
        return sql;
      });
      results.push([field, sql]);
      rows = withField(rows, field);
    }
    const output = step.calculate(input, results);
    if (results.length > 0) sendRejected(step, input, output, "UJE001");
    return output;
  },
};

export const javaFilter: KettleStep = {
  ids: ["JavaFilter"],
  title: "Java filter",
  becomes: ["filter"],
  perRow: true,
  notes: NOTES,
  lower(step) {
    const rows = step.input(), source = step.xml.child("condition");
    const scope = { field: (name: string) => step.field(rows, name, source), variables: true };
    return filterTo(step, rows, source.within(() => present(javaExpression(source.required(), scope), "boolean")));
  },
};
