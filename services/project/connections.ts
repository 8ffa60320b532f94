import * as z from "zod";
import type { ConnectionDefinition, Locate } from "../../engine/definition.ts";
import { locateBelow, namedValues } from "../../engine/options.ts";

export const connectionsOption = namedValues(z.looseObject({ type: z.string() })).nullish();

/** The `connections` at the top of a file, once `connectionsOption` has passed them. */
export function connectionsIn(
  file: string,
  top: Readonly<Record<string, unknown>>,
  locate: Locate,
): Map<string, ConnectionDefinition> {
  return new Map(
    Object.entries(top.connections ?? {}).map(([name, { type, ...options }]) => [
      name,
      { type: String(type), options, file, locate: locateBelow(locate, ["connections", name]) },
    ]),
  );
}
