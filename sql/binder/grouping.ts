import { quoted, type SamovarError } from "../../engine/errors.ts";
import { type Expression, mapOperands, operandsOf } from "../../engine/expression.ts";
import type { AggregateCall, AggregatePlan, Plan } from "../../engine/plan.ts";
import type { Span } from "../source.ts";
import { Shapes } from "./shapes.ts";
import type { Statement } from "./statement.ts";

/**
 * One query's keys and aggregates. Whether a query is grouped is known only when all its clauses are bound, so they are
 * bound over its input, with aggregate `n` standing in as column `~n`. Then `lift` moves them above the grouping.
 */
export class Grouping {
  readonly #shapes = new Shapes();
  readonly #keys: Expression[] = [];
  readonly #keyPositions = new Map<number, number>();
  readonly #aggregates: AggregateCall[] = [];
  readonly #aggregatePositions = new Map<string, number>();
  readonly #refusals = new Map<Expression, () => SamovarError>();
  readonly #holdsAggregate = new Map<Expression, boolean>();

  /** `keysName` is what messages call the keys. */
  constructor(private readonly keysName: string) {}

  get isEmpty(): boolean {
    return this.#keys.length === 0 && this.#aggregates.length === 0;
  }

  addKey(statement: Statement, key: Expression, at: Span): void {
    const { id } = this.#shapes.of(key);
    if (!this.#keyPositions.has(id)) this.#keyPositions.set(id, this.#keys.push(key) - 1);
    statement.checkWidth(this.#keys.length, "grouping keys", at);
  }

  /** The stand-in for an aggregate. Equal calls are computed once. */
  aggregate(statement: Statement, call: AggregateCall, at: Span): Expression {
    const signature = `${call.name} ${call.distinct} ${JSON.stringify(call.order)} ${
      call.operands.map((operand) => this.#shapes.of(operand).id)
    }`;
    const position = this.#aggregatePositions.get(signature) ?? this.#aggregates.push(call) - 1;
    this.#aggregatePositions.set(signature, position);
    statement.checkWidth(this.#aggregates.length, "aggregates", at);
    return { kind: "column", type: call.type, index: ~position };
  }

  /** Remembers where a column was written, in case it turns out not to be grouped. */
  noteColumn({ source }: Statement, column: Expression, name: string, at: Span): void {
    this.#refusals.set(column, () => {
      const message = `Column ${quoted(name)} must be in ${this.keysName}, or inside an aggregate such as MAX`;
      return source.error("grouping_error", message, at);
    });
  }

  hasAggregate(expression: Expression): boolean {
    if (expression.kind === "column") return expression.index < 0;
    const found = this.#holdsAggregate.get(expression) ??
      operandsOf(expression).some((operand) => this.hasAggregate(operand));
    this.#holdsAggregate.set(expression, found);
    return found;
  }

  /** The same expression over the output of `plan`. */
  lift(expression: Expression): Expression {
    const key = this.#keyPositions.get(this.#shapes.of(expression).id);
    if (key !== undefined) return { kind: "column", type: expression.type, index: key };
    if (expression.kind !== "column") return mapOperands(expression, (operand) => this.lift(operand));
    if (expression.index >= 0) throw this.#refusals.get(expression)!();
    return { ...expression, index: this.#keys.length + ~expression.index };
  }

  plan(input: Plan): AggregatePlan {
    const keys = this.#keys, aggregates = this.#aggregates;
    const fields = [
      ...keys.map((key) => key.kind === "column" ? input.fields[key.index] : { name: "key", type: key.type }),
      ...aggregates.map(({ name, type }) => ({ name, type })),
    ];
    return { kind: "aggregate", fields, input, keys, aggregates };
  }
}
