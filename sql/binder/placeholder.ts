import { toText } from "../../engine/values/convert.ts";
import { literal } from "../build.ts";
import type { ExpressionSyntax, SyntaxOf } from "../syntax.ts";
import { numberLiteral, type Operand } from "./coercion.ts";
import type { Dialect, Statement } from "./statement.ts";

type Given = NonNullable<Dialect["values"]>[number];

/** A plain value means what it would if it were written in the placeholder's place. */
export function bindPlaceholder(statement: Statement, node: SyntaxOf<"placeholder">): Operand {
  const given = valueFor(statement, node);
  if (given === null || typeof given === "string") {
    return { kind: "untyped", type: "unknown", text: given, at: node, position: node.position };
  }
  if (typeof given === "number") return numberLiteral(statement, { ...node, kind: "number", text: String(given) });
  return typeof given === "boolean" ? literal("boolean", given) : literal(given.type, given.value);
}

/** The comparison with a placeholder on its right replaced by the value's text, for `PARAMETER('N') = $1`. */
export function withValueWritten(statement: Statement, node: SyntaxOf<"binary">): SyntaxOf<"binary"> {
  if (node.left.kind !== "call" || node.left.name !== "parameter" || node.right.kind !== "placeholder") return node;
  const given = valueFor(statement, node.right), { start, end } = node.right;
  const text = typeof given !== "object"
    ? String(given)
    : given?.value == null
    ? null
    : toText(given.value, given.type);
  const right: ExpressionSyntax = text === null ? { kind: "null", start, end } : { kind: "string", text, start, end };
  return { ...node, right };
}

function valueFor({ dialect, source }: Statement, node: SyntaxOf<"placeholder">): Given {
  const given = dialect.values?.[node.position - 1];
  if (given !== undefined) return given;
  throw source.error("undefined_parameter", `No value is given for parameter ${node.position}`, node);
}
