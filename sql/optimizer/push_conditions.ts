import type { Expression } from "../../engine/expression.ts";
import { type JoinPlan, type JoinType, mapInputs, type Plan } from "../../engine/plan.ts";
import { Shapes } from "../binder/shapes.ts";
import {
  conjunctsOf,
  isCorrelated,
  isHarmless,
  isVolatile,
  readsOnly,
  shifted,
  split,
  substituted,
} from "../conditions.ts";
import { filtered } from "../planner/nodes.ts";
import type { Estimates } from "./estimate.ts";
import { factored, impliedBy, MAX_COPIED_TERMS, rejectsNulls } from "./implications.ts";
import { connects, joinAll, keyedJoin, linkOf } from "./join_order.ts";

/** A condition that would grow past this by taking in a projection's expressions stays above it. */
const MAX_SUBSTITUTED_TERMS = 200;

/**
 * Moves each condition as near to the scans as is right, and orders inner joins by them. Conditions keep their order,
 * inner ones first, so that one can still guard the next. Joins must not have keys or dropped columns yet.
 */
export function pushConditions(plan: Plan, estimates: Estimates): Plan {
  return new Pusher(estimates).push(plan, []);
}

function termsOf(condition: Expression | undefined): Expression[] {
  return conjunctsOf(condition).flatMap(factored);
}

class Pusher {
  readonly #shapes = new Shapes();

  constructor(private readonly estimates: Estimates) {}

  /** The plan's rows where all the conditions, none of which is volatile, are true. */
  push(plan: Plan, conditions: readonly Expression[]): Plan {
    switch (plan.kind) {
      case "filter": {
        const [volatile, stable] = split(termsOf(plan.predicate), isVolatile);
        return filtered(this.push(plan.input, [...stable, ...conditions]), volatile);
      }
      case "project":
        return this.#through(plan, conditions, (term) => this.#substitute(term, plan.expressions));
      case "aggregate": {
        const { keys } = plan;
        return this.#through(
          plan,
          conditions,
          (term) => keys.length > 0 && readsOnly(term, (index) => index < keys.length) && this.#substitute(term, keys),
        );
      }
      case "window": {
        const keys = new Set(plan.partition.flatMap((key) => key.kind === "column" ? [key.index] : []));
        return this.#through(plan, conditions, (term) => readsOnly(term, (index) => keys.has(index)) && term);
      }
      case "apply":
        return this.#through(plan, conditions, (term) => readsOnly(term, (i) => i < plan.input.fields.length) && term);
      case "sort":
      case "distinct":
      case "with":
        return this.#through(plan, conditions, (term) => term);
      case "union": {
        const fits = (term: Expression): boolean => this.#shapes.of(term).size * plan.inputs.length <= MAX_COPIED_TERMS;
        const [below, above] = split(conditions, (term, i) => i < MAX_SUBSTITUTED_TERMS && fits(term));
        return filtered(mapInputs(plan, (input) => this.push(input, below)), above);
      }
      case "set-operation": {
        const right = this.push(plan.right, conditions.filter(isHarmless));
        return { ...plan, left: this.push(plan.left, conditions), right };
      }
      case "join":
        return this.#join(plan, conditions);
      default:
        return this.#unique(mapInputs(plan, (input) => this.push(input, [])), conditions);
    }
  }

  #unique(plan: Plan, conditions: readonly Expression[]): Plan {
    return filtered(plan, [...new Map(conditions.map((term) => [this.#shapes.of(term).id, term])).values()]);
  }

  /** `lower` gives a condition over the node's input, if it can go there. */
  #through(
    plan: Extract<Plan, { input: Plan }>,
    conditions: readonly Expression[],
    lower: (condition: Expression) => Expression | false,
  ): Plan {
    const below: Expression[] = [], above: Expression[] = [];
    for (const condition of conditions) {
      // What stays above may be its guard.
      const lowered = (above.length === 0 || isHarmless(condition)) && lower(condition);
      if (lowered) below.push(...termsOf(lowered));
      else above.push(condition);
    }
    let position = 0;
    const inputAt = plan.kind === "with" ? 1 : 0;
    return filtered(mapInputs(plan, (input) => this.push(input, position++ === inputAt ? below : [])), above);
  }

  #substitute(condition: Expression, columns: readonly Expression[]): Expression | false {
    const result = substituted(condition, columns), { size } = this.#shapes.of(result);
    return !isVolatile(result) && size <= Math.max(MAX_SUBSTITUTED_TERMS, this.#shapes.of(condition).size) && result;
  }

  #join(plan: JoinPlan, conditions: readonly Expression[]): Plan {
    const width = plan.left.fields.length, isLeft = (i: number): boolean => i < width;
    const isRight = (i: number): boolean => i >= width;
    const type = narrowedType(
      plan.type,
      ...[isLeft, isRight].map((side) => conditions.some((term) => rejectsNulls(term, side))) as [boolean, boolean],
    );
    if (type === "inner") return this.#innerJoins({ ...plan, type }, conditions);

    // Conditions from above may go to a side that is never padded with NULLs, and the join's own to the other side.
    const keeps = type === "full" ? undefined : type === "right" ? isRight : isLeft;
    const matches = type === "full" ? undefined : type === "right" ? isLeft : isRight;
    const [toKept, above] = split(conditions, (term) => keeps !== undefined && readsOnly(term, keeps));
    const own = termsOf(plan.condition);
    const [toMatched, on] = split(
      own,
      (term) => matches !== undefined && !isVolatile(term) && readsOnly(term, matches),
    );
    if (matches) toMatched.push(...impliedBy([...own, ...toKept]).filter((term) => readsOnly(term, matches)));
    const [toLeft, toRight] = type === "right" ? [toMatched, toKept] : [toKept, toMatched];
    const left = this.push(plan.left, toLeft),
      right = this.push(plan.right, toRight.map((term) => shifted(term, -width)));
    return filtered({ ...keyedJoin(type, left, right, on), keepsLeftOrder: plan.keepsLeftOrder }, above);
  }

  #innerJoins(root: JoinPlan, conditions: readonly Expression[]): Plan {
    const inputs: { plan: Plan; start: number }[] = [], owners: number[] = [], terms: Expression[] = [];
    const flatten = (plan: Plan): void => {
      const start = owners.length;
      if (plan.kind !== "join" || plan.type !== "inner") {
        plan.fields.forEach(() => owners.push(inputs.length));
        inputs.push({ plan, start });
        return;
      }
      flatten(plan.left);
      flatten(plan.right);
      for (const term of termsOf(plan.condition)) terms.push(shifted(term, start));
    };
    flatten(root);
    const above = terms.filter(isVolatile);
    let facts = [...terms.filter((term) => !isVolatile(term)), ...conditions];
    // In a subquery, a join that does not depend on the outer row is made only once.
    const [correlated, own] = split(facts, isCorrelated);
    if (
      correlated.length > 0 && own.every(isHarmless) && connects(own.map((term) => linkOf(term, owners)), inputs.length)
    ) {
      facts = own;
      above.unshift(...correlated);
    }
    const links = [...facts, ...impliedBy(facts)].map((term) => linkOf(term, owners));
    const alone = Map.groupBy(links, ({ members }) => members.length > 1 ? -1 : members[0] ?? 0);
    const members = inputs.map(({ plan: input, start }, i) => {
      const plan = this.push(input, (alone.get(i) ?? []).map(({ condition }) => shifted(condition, -start)));
      return { plan, rows: this.estimates.rowsOf(plan), allRows: this.estimates.rowsOf(input) };
    });
    return filtered(joinAll(members, alone.get(-1) ?? []), above);
  }
}

/** An outer join whose padded rows are all filtered out afterwards need not make them. */
function narrowedType(type: JoinType, needsLeft: boolean, needsRight: boolean): JoinType {
  if (type === "full") return needsLeft ? (needsRight ? "inner" : "left") : needsRight ? "right" : "full";
  return (type === "left" && needsRight) || (type === "right" && needsLeft) ? "inner" : type;
}
