import { mapInputs, type Plan } from "../../engine/plan.ts";
import { dependenciesOf } from "../../engine/plan_expressions.ts";
import { conjunctsOf, isCorrelated, isHarmless, isVolatile, lookupOf, split } from "../conditions.ts";
import { filtered } from "../planner/nodes.ts";

/**
 * Wherever part of a plan runs again and again, caches whatever in it gives the same rows each time. `varying` holds the
 * slots and reference ids that change between those runs.
 */
export function cacheSubqueries(plan: Plan, varying: ReadonlySet<number> = new Set()): Plan {
  const adding = (ids: readonly number[]): Set<number> => new Set([...varying, ...ids]);
  const varies = (part: Plan): boolean => !dependenciesOf(part).free.isDisjointFrom(varying);
  const isFixed = (part: Plan): boolean => varying.size > 0 && !varies(part) && !dependenciesOf(part).volatile;
  if (plan.kind === "values") return plan;
  if (isFixed(plan)) return { kind: "cached", fields: plan.fields, input: cacheSubqueries(plan), lookups: [] };
  switch (plan.kind) {
    case "apply": {
      const runsOnce = plan.bindings.length === 0 && !varies(plan.subquery);
      const subquery = cacheSubqueries(
        plan.subquery,
        runsOnce ? new Set() : adding(plan.bindings.map(({ slot }) => slot)),
      );
      return { ...plan, input: cacheSubqueries(plan.input, varying), subquery };
    }
    case "recursive":
      return {
        ...plan,
        initial: cacheSubqueries(plan.initial, varying),
        step: cacheSubqueries(plan.step, adding([plan.id])),
      };
    case "with": {
      const input = cacheSubqueries(plan.input, varying.size > 0 ? adding([plan.id]) : varying);
      return { ...plan, definition: cacheSubqueries(plan.definition, varying), input };
    }
    case "filter": {
      if (!isFixed(plan.input)) break;
      const terms = conjunctsOf(plan.predicate), varied = terms.map((term) => isCorrelated(term) || isVolatile(term));
      const firstVaried = varied.indexOf(true);
      const [fixed, others] = split(terms, (term, i) => !varied[i] && (i < firstVaried || isHarmless(term)));
      const [equalities, rest] = split(others, (term) => isHarmless(term) && lookupOf(term) !== undefined);
      const input = filtered(cacheSubqueries(plan.input), fixed), lookups = equalities.map((term) => lookupOf(term)!);
      return filtered({ kind: "cached", fields: plan.fields, input, lookups }, rest);
    }
  }
  return mapInputs(plan, (input) => cacheSubqueries(input, varying));
}
