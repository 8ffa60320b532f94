import { didYouMean, quoted } from "../../engine/errors.ts";
import type { Expression } from "../../engine/expression.ts";
import { aggregateOverloadsOf } from "../../engine/operators/aggregates.ts";
import { WINDOW_FUNCTIONS, windowOverloadsOf } from "../../engine/operators/window_functions.ts";
import type { AggregateCall } from "../../engine/plan.ts";
import type { Source } from "../source.ts";
import type { SyntaxOf, WindowSyntax } from "../syntax.ts";
import type { Binder } from "./binder.ts";
import { bindCall } from "./call.ts";
import { settle } from "./coercion.ts";
import { bindFrame } from "./frame.ts";
import { Grouping } from "./grouping.ts";
import { resolveOverload } from "./overloads.ts";
import { NO_INPUT } from "./stand_ins.ts";
import type { Statement } from "./statement.ts";

/** The windows that a query's WINDOW clause names. */
export class NamedWindows {
  readonly #byName = new Map<string, WindowSyntax>();

  constructor(private readonly source: Source, definitions: SyntaxOf<"select">["windows"]) {
    for (const { name, window } of definitions) {
      if (this.#byName.has(name.toLowerCase())) {
        throw source.error("ambiguous_name", `The window ${quoted(name)} is defined twice`, window);
      }
      this.#byName.set(name.toLowerCase(), this.resolve(window));
    }
  }

  /** The window with all that it takes from the one that it extends. */
  resolve(window: WindowSyntax): WindowSyntax {
    if (window.base === undefined) return window;
    const base = this.#byName.get(window.base.toLowerCase()), name = quoted(window.base);
    if (!base) {
      const hint = didYouMean(window.base, this.#byName.keys());
      throw this.source.error("invalid_query", `Unknown window ${name}${hint}`, window);
    }
    const ordered = window.orderBy.length > 0;
    if (
      window.partitionBy.length > 0 || (ordered && base.orderBy.length > 0) || (base.frame && (ordered || window.frame))
    ) {
      const message = `A window may add to ${name} only an ORDER BY or a frame, and only where it has none`;
      throw this.source.error("invalid_query", message, window);
    }
    return { ...base, orderBy: ordered ? window.orderBy : base.orderBy, frame: window.frame ?? base.frame };
  }
}

export function isWindowCall({ over, name }: SyntaxOf<"call">): boolean {
  return over !== undefined || WINDOW_FUNCTIONS.has(name);
}

export function bindWindowCall(binder: Binder, node: SyntaxOf<"call">): Expression {
  const { statement, clause } = binder, { source } = statement, label = node.name.toUpperCase();
  if (!node.over) throw source.error("invalid_query", `${label} needs OVER`, node);
  if (!clause.windows || !clause.allowsAggregates) {
    throw source.error("grouping_error", `A window function is not allowed in ${clause.name}`, node);
  }
  if (node.distinct || node.orderBy?.length || node.withinGroup) {
    throw source.unsupported("DISTINCT or ORDER BY in a window function", node);
  }
  const window = clause.windows.resolve(node.over);
  statement.checkWidth(window.partitionBy.length + window.orderBy.length, "keys in a window", window);
  const inner = binder.within({ name: "another window function", windows: undefined });
  const partition = inner.bindAll(window.partitionBy).map(settle);
  const written = window.orderBy.map((item) => ({ ...item, expression: settle(inner.bind(item.expression)) }));
  const { frame, order } = bindFrame(statement, window, written);
  const overWindow = (call: AggregateCall): Expression => {
    const pending = {
      kind: "window",
      fields: [],
      input: NO_INPUT,
      partition,
      order,
      calls: [{ ...call, frame }],
    } as const;
    const likeness = JSON.stringify(pending, (key, value) => {
      if (key === "operands" || key === "partition") return value.length;
      return key === "expression" || key === "value" ? undefined : value;
    });
    return statement.standIns.for(pending, call.type, likeness);
  };

  if (aggregateOverloadsOf(node.name).length > 0) {
    // Bound here, since unlike an ordinary aggregate's operands they may hold aggregates.
    const parts = [...node.operands, ...node.filter ? [node.filter] : []].filter(({ kind }) => kind !== "star");
    const bound = new Map(parts.map((part) => [part, inner.bind(part)]));
    return bindCall(inner.within({ bound, grouping: new WindowAggregates(overWindow) }), { ...node, over: undefined });
  }
  const overloads = windowOverloadsOf(node.name);
  if (overloads.length === 0) {
    const hint = didYouMean(node.name, WINDOW_FUNCTIONS.keys());
    throw source.error(
      "undefined_function",
      `${quoted(node.name)} is not a window function or an aggregate${hint}`,
      node,
    );
  }
  if (node.filter) throw source.error("invalid_query", `FILTER needs an aggregate, and ${label} is not one`, node);
  const call = resolveOverload(statement, overloads, inner.bindAll(node.operands), { label, at: node });
  return overWindow({ name: node.name, distinct: false, ...call });
}

/** Takes aggregates as a grouping does, and computes them over a window instead. */
class WindowAggregates extends Grouping {
  constructor(private readonly overWindow: (call: AggregateCall) => Expression) {
    super("a window");
  }

  override aggregate(_statement: Statement, call: AggregateCall): Expression {
    return this.overWindow(call);
  }
}
