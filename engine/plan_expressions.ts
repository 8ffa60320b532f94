import { traitsOf } from "./compiler/traits.ts";
import { type Expression, operandsOf } from "./expression.ts";
import { type AggregateCall, type FrameBound, mapInputs, type Plan } from "./plan.ts";

type Replace = (expression: Expression) => Expression;

/** The node with each of its own expressions replaced. */
export function mapExpressions<Node extends Plan>(plan: Node, replace: Replace): Node;
export function mapExpressions(plan: Plan, replace: Replace): Plan {
  const all = (expressions: readonly Expression[]): Expression[] => expressions.map((item) => replace(item));
  const call = (call: AggregateCall): AggregateCall => ({ ...call, operands: all(call.operands) });
  const bound = (end: FrameBound): FrameBound => end.kind === "range" ? { ...end, value: replace(end.value) } : end;
  switch (plan.kind) {
    case "filter":
      return { ...plan, predicate: replace(plan.predicate) };
    case "project":
      return { ...plan, expressions: all(plan.expressions) };
    case "aggregate":
      return { ...plan, keys: all(plan.keys), aggregates: plan.aggregates.map(call) };
    case "join": {
      const keys = plan.keys.map((key) => ({ ...key, left: replace(key.left), right: replace(key.right) }));
      return { ...plan, keys, condition: plan.condition && replace(plan.condition) };
    }
    case "window":
      return {
        ...plan,
        partition: all(plan.partition),
        order: plan.order.map((key) => ({ ...key, expression: replace(key.expression) })),
        calls: plan.calls.map(({ frame, ...rest }) => ({
          ...call(rest),
          frame: { start: bound(frame.start), end: bound(frame.end) },
        })),
      };
    case "apply":
      return {
        ...plan,
        test: plan.test.kind === "any" ? { ...plan.test, subjects: all(plan.test.subjects) } : plan.test,
        bindings: plan.bindings.map(({ slot, value }) => ({ slot, value: replace(value) })),
      };
    case "cached":
      return { ...plan, lookups: plan.lookups.map(({ key, probe }) => ({ key: replace(key), probe: replace(probe) })) };
    default:
      return plan;
  }
}

export function expressionsOf(plan: Plan): Expression[] {
  const expressions: Expression[] = [];
  mapExpressions(plan, (expression) => (expressions.push(expression), expression));
  return expressions;
}

export function inputsOf(plan: Plan): Plan[] {
  const inputs: Plan[] = [];
  mapInputs(plan, (input) => (inputs.push(input), input));
  return inputs;
}

/** The slots of the `outer` values that the expressions read. */
export function slotsRead(expressions: readonly Expression[], found: Set<number> = new Set()): Set<number> {
  for (const expression of expressions) {
    if (expression.kind === "outer") found.add(expression.slot);
    else slotsRead(operandsOf(expression), found);
  }
  return found;
}

/** What can make a plan's rows differ between two of its runs within one query. */
export interface Dependencies {
  /** The slots and the ids of references that it reads and does not itself provide. */
  readonly free: ReadonlySet<number>;
  readonly volatile: boolean;
}

const known = new WeakMap<Plan, Dependencies>();

export function dependenciesOf(plan: Plan): Dependencies {
  let dependencies = known.get(plan);
  if (dependencies) return dependencies;
  const expressions = expressionsOf(plan), free = slotsRead(expressions);
  let volatile = expressions.some((expression) => traitsOf(expression).volatile);
  for (const input of inputsOf(plan)) {
    const below = dependenciesOf(input);
    for (const id of below.free) free.add(id);
    volatile ||= below.volatile;
  }
  if (plan.kind === "reference") free.add(plan.id);
  if (plan.kind === "with" || plan.kind === "recursive") free.delete(plan.id);
  if (plan.kind === "apply") { for (const { slot } of plan.bindings) free.delete(slot); }
  known.set(plan, dependencies = { free, volatile });
  return dependencies;
}
