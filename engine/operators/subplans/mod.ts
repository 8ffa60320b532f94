import type { Subplan } from "../../subplans.ts";
import type { Operator } from "../run.ts";
import { applyOperator } from "./apply.ts";
import { cachedOperator } from "./cached.ts";
import { recursiveOperator, referenceOperator, withOperator } from "./common_tables.ts";
import type { Compile } from "./nested_run.ts";

export function subplanOperator(plan: Subplan, compile: Compile): Operator {
  switch (plan.kind) {
    case "apply":
      return applyOperator(plan, compile);
    case "cached":
      return cachedOperator(plan, compile);
    case "with":
      return withOperator(plan, compile);
    case "recursive":
      return recursiveOperator(plan, compile);
    case "reference":
      return referenceOperator(plan);
  }
}
