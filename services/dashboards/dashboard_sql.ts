import { didYouMean, quoted } from "../../engine/errors.ts";
import { parseQuery } from "../../sql/mod.ts";
import { tokenize } from "../../sql/parser/lexer.ts";
import { Source } from "../../sql/source.ts";

const WHOLE_VARIABLE = /^('?)\$\{([^}]*)\}\1$/;
const SERVICE_SCHEMAS = ["public", "kettle"];

export interface BoundSql {
  readonly sql: string;
  readonly variables: string[];
  readonly reads: string[];
}

/**
 * Puts a placeholder where the query has a variable, so that its value is bound and never becomes SQL.
 * @throws SamovarError, placed within the query.
 */
export function bindVariables(text: string, declared: readonly string[]): BoundSql {
  const source = new Source(text), variables: string[] = [], anyValue = (): string => "1";
  let sql = "", from = 0;
  for (const token of tokenize(source, anyValue)) {
    const written = text.slice(token.start, token.end), name = WHOLE_VARIABLE.exec(written)?.[2];
    if (token.kind === "placeholder") {
      throw source.error("undefined_parameter", "Declare a variable and write ${NAME} in place of this", token);
    } else if (name === undefined) {
      if (token.kind !== "string" || !written.includes("${")) continue;
      throw source.error("invalid_query", "A variable is a whole value; join it to text as in ${NAME} || '%'", token);
    } else if (!declared.includes(name)) {
      const message = `The dashboard declares no variable ${quoted(name)}${didYouMean(name, declared)}`;
      throw source.error("undefined_parameter", message, token);
    }
    if (!variables.includes(name)) variables.push(name);
    sql += `${text.slice(from, token.start)} $${variables.indexOf(name) + 1} `;
    from = token.end;
  }
  const reads = parseQuery(text, anyValue).tables.map(({ schema, name }) =>
    (!schema || SERVICE_SCHEMAS.includes(schema.toLowerCase()) ? name : `${schema}.${name}`).toLowerCase()
  );
  return { sql: sql + text.slice(from), variables, reads: reads.filter((name) => name !== "dual") };
}
