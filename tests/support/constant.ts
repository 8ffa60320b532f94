import { evaluateConstant } from "../../engine/compiler/mod.ts";
import { bindExpression } from "../../sql/mod.ts";

/** The value of a SQL expression without fields, as text. */
export function constantText(sql: string) {
  return String(evaluateConstant(bindExpression(sql, { fields: [], timeZone: "UTC" }), { timeZone: "UTC", now: 0 }));
}
