import { mapInputs, type Plan } from "../../engine/plan.ts";

/** Tells each sort under a limit how many rows are wanted of it. */
export function limitSorts(plan: Plan, wanted = Infinity): Plan {
  switch (plan.kind) {
    case "limit":
      return { ...plan, input: limitSorts(plan.input, plan.offset + Math.min(plan.count, wanted)) };
    case "project":
      return { ...plan, input: limitSorts(plan.input, wanted) };
    case "sort":
      return { ...plan, input: limitSorts(plan.input), ...(Number.isSafeInteger(wanted) && { limit: wanted }) };
    default:
      return mapInputs(plan, (input) => limitSorts(input));
  }
}
