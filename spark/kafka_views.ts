import type { Expression } from "../engine/expression.ts";
import type { Field } from "../engine/types.ts";
import type { View } from "./program.ts";
import { java, text } from "./sql_text.ts";
import { columnNames, named, Statement } from "./statement.ts";
import { numbered, select } from "./step_views.ts";
import { NOW } from "./time_functions.ts";

/** The driver's name for a micro-batch. */
const RECORDS = "records";
const MESSAGES = "messages";
export const HANDED = "handed", REFUSED = "refused";

const MAX_MESSAGE_MB = 16, LAST_MICROS = Date.UTC(10_000, 0) * 1000;

/** A refused message is listed as its bytes. */
export function refusedFields(fields: readonly Field[]): Field[] {
  return fields.map((field) => field.name === "message" ? { ...field, type: "binary" } : field);
}

/** A micro-batch in a consumer's fields, and apart from it the records that cannot be rows, with the reason last. */
export function kafkaViews(step: string, fields: readonly Field[]): View[] {
  const isText = (name: string): boolean => fields.find((field) => field.name === name)!.type === "string";
  const values: Record<string, string> = {
    key: isText("key") ? `IF(key IS NULL, NULL, ${java("Records.text", "string", "key")})` : "key",
    message: "value",
    topic: "topic",
    partition: "CAST(partition AS BIGINT)",
    offset: "offset",
    timestamp: `IF(unix_micros(timestamp) BETWEEN 0 AND ${LAST_MICROS}L - 1, unix_micros(timestamp), NULL)`,
    headers: `IF(size(headers) > 0, ${java("Records.headers", "string", "headers")}, NULL)`,
    received_at: NOW,
  };
  const notText = `WHEN NOT is_valid_utf8(CAST(value AS STRING)) THEN ${
    text('The message is not UTF-8 text; "payload: binary" would take it')
  } `;
  const failure =
    `CASE WHEN length(value) > ${MAX_MESSAGE_MB * 2 ** 20} THEN 'The message is over ${MAX_MESSAGE_MB} MB' ` +
    `${isText("message") ? notText : ""}END`;
  const columns = columnNames(fields),
    all = [...named(fields.map(({ name }) => values[name])), `${failure} AS failure`];
  const typed = columns.map((column, i) =>
    fields[i].name === "message" && isText("message") ? `CAST(${column} AS STRING)` : column
  );
  return [
    { name: "batch", sql: select([...all, "o"], numbered(RECORDS)), kept: true, step },
    { name: MESSAGES, sql: select([...named(typed), "o"], "batch WHERE failure IS NULL"), kept: false, step },
    {
      name: REFUSED,
      sql: select([...named([...columns, "failure"]), "o"], "batch WHERE failure IS NOT NULL"),
      kept: false,
      step,
    },
  ];
}

/** The batch as the child is handed it. `blamed` is the child's step that a failure is listed under. */
export function handedView(step: string, values: readonly Expression[], timeZone: string, blamed: number): View {
  const statement = new Statement(timeZone, blamed), scope = statement.scope();
  const sql = select([...named(values.map((value) => statement.value(value, scope))), "o"], MESSAGES);
  return { name: HANDED, sql, kept: sql.includes("raise_error"), step };
}
