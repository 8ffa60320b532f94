import type { Declaration, Signature } from "../../engine/functions/declaration.ts";
import { FUNCTION_FAMILIES } from "../../engine/functions/mod.ts";
import { AGGREGATE_FAMILY } from "../../engine/operators/aggregates.ts";
import type { FunctionsResponse } from "../../wire/http.ts";

/** What a query can call by name, for an editor's completion. */
export function functionList(): FunctionsResponse["functions"] {
  return [...Object.values(FUNCTION_FAMILIES), AGGREGATE_FAMILY]
    .flatMap((family) => Object.entries<Declaration<Signature>>(family))
    .filter(([, { internal }]) => !internal)
    .flatMap(([name, { aliases = [], description }]) => [name, ...aliases].map((name) => ({ name, description })))
    .filter(({ name }) => /^\w+$/.test(name));
}
