import { asText, isNumeric } from "../../convert.ts";
import { connectionOf } from "../../connections.ts";
import { freeName, type KettleField } from "../../fields.ts";
import { column, templateLiteral, textLiteral } from "../../sql.ts";
import type { KettleStep, Lowering, Rows } from "../../step.ts";
import { plain } from "../../text.ts";
import { COMMIT_NOTE, commitOption, Sending, sendingOptions, statementOptions } from "./options.ts";

const COUNTS = ["insert_field", "update_field", "delete_field", "read_field"];
const STRING_OR_MARK = /'(?:[^']|'')*'|--.*|\/\*[^]*?\*\/|[\w."`]?\?[\w.]?/g;

export const execSql: KettleStep = {
  ids: ["ExecSQL"],
  title: "Execute SQL script",
  becomes: ["execute-sql"],
  notes: [
    "A field's value is always bound, so one that would be pasted in as SQL is refused. So are the fields that count rows.",
    "A table that the script creates cannot be read by a query in the same transformation.",
    COMMIT_NOTE,
  ],
  input: "optional",
  perRow: true,
  inert: ["single_statement", "set_params", "quoteString"],
  lower(step) {
    const { xml, file } = step, text = xml.required("sql"), expands = xml.flag("replace_variables");
    const count = COUNTS.map((tag) => xml.child(tag)).find((each) => each.text());
    if (count) throw count.unsupported("A field that counts the statement's rows");
    if (!xml.flag("execute_each_row")) {
      if (step.copies() > 1) throw xml.child("copies").unsupported("More than one copy of this step");
      const connection = connectionOf(file, xml.child("connection"));
      return step.add("execute-sql", undefined, { connection, ...statementOptions(text, expands), first: true }, []);
    }
    const input = step.input(),
      fields = xml.all("arguments/argument").map((each) => step.field(input, each.child("name")));
    if (!xml.flag("set_params")) return withMarksBound(step, input, fields, text, expands);
    const sending = new Sending(step), names = fields.map((field) => sending.nameOf(field));
    const options = {
      ...sendingOptions(step),
      ...statementOptions(text, expands),
      fields: names,
      ...commitOption(step),
    };
    return sending.add("execute-sql", options).rows;
  },
};

/** Kettle writes each field's text in place of a `?`, inside quotes too. The same values are bound here. */
function withMarksBound(
  step: Lowering,
  input: Rows,
  fields: readonly KettleField[],
  text: string,
  expands = false,
): Rows {
  const { xml } = step, at = xml.child("sql"), waiting = [...fields], results: [KettleField, string][] = [];
  const quotes = xml.flag("quoteString"), names: string[] = [];
  const next = (): KettleField => {
    if (waiting.length === 0) throw at.invalid("The SQL has more ? than there are fields for them");
    return waiting.shift()!;
  };
  const bind = (sql: string): string => {
    const name = freeName("value", [...input.fields, ...results.map(([field]) => field)]);
    results.push([{ name, type: "string" }, sql]);
    names.push(name);
    return "?";
  };
  const statement = text.replace(STRING_OR_MARK, (token) => {
    if (!token.includes("?")) return token;
    if (token[0] === "'" && !token.includes("\\")) {
      const pieces = token.slice(1, -1).replaceAll("''", "'").split("?").flatMap((piece, i) => [
        ...i > 0 ? [`COALESCE(${asText(next())}, '')`] : [],
        ...piece ? [(expands ? templateLiteral : textLiteral)(piece)] : [],
      ]);
      return bind(pieces.join(" || "));
    }
    const field = next();
    if (token === "?" && isNumeric(field)) return names.push(plain(field.name)), "?";
    if (token === "?" && field.type === "string" && quotes) return bind(`COALESCE(${column(field)}, '')`);
    throw at.unsupported("Pasting a field's text into the SQL", "put its ? in quotes, or bind the parameters");
  });
  const ready = step.calculate(input, results), connection = connectionOf(step.file, xml.child("connection"));
  const options = { connection, ...statementOptions(statement, expands), fields: names, ...commitOption(step) };
  return step.select(step.add("execute-sql", ready, options, ready.fields), input.fields);
}
