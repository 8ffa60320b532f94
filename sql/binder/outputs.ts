import { quoted } from "../../engine/errors.ts";
import type { Expression } from "../../engine/expression.ts";
import type { ExpressionSyntax } from "../syntax.ts";
import type { Untyped } from "./coercion.ts";
import { NameIndex } from "./scope.ts";
import type { Statement } from "./statement.ts";

export interface Output {
  readonly name: string;
  readonly expression: Expression;
  /** The literal as it was written, if it has no type of its own. */
  readonly untyped?: Untyped;
}

/** The bound select list, as later clauses name it. */
export class Outputs {
  readonly #byName: NameIndex<Output>;

  constructor(private readonly statement: Statement, readonly all: readonly Output[]) {
    // A name given twice to the same expression is not ambiguous.
    const unique = new Map(all.map((item) => [`${statement.shapes.of(item.expression).id} ${item.name}`, item]));
    this.#byName = new NameIndex([...unique.values()]);
  }

  /** The item that a bare name stands for, if any. */
  named(node: ExpressionSyntax): Expression | undefined {
    if (node.kind !== "column" || node.table !== undefined) return undefined;
    const found = this.#byName.find(node.name);
    if (found.length <= 1) return found[0]?.expression;
    throw this.statement.source.error("ambiguous_name", `Several result columns are called ${quoted(node.name)}`, node);
  }

  /** The item that a constant in GROUP BY or ORDER BY stands for. Gives nothing for other expressions. */
  positioned(node: ExpressionSyntax, clause: string): Expression | undefined {
    if (node.kind !== "number" && node.kind !== "string") return undefined;
    const item = node.kind === "number" && /^\d+$/.test(node.text) ? this.all[Number(node.text) - 1] : undefined;
    if (item) return item.expression;
    const message = `A constant in ${clause} must be a position in the select list, from 1 to ${this.all.length}`;
    throw this.statement.source.error("invalid_query", message, node);
  }
}
