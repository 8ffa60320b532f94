import type { TransformationDefinition } from "../definition.ts";
import { didYouMean, quoted, SamovarError } from "../errors.ts";
import { checkOptions } from "../options.ts";
import { orderedRecord } from "../raw_options.ts";
import type { VariableScope } from "../runner/context.ts";
import type { EntryDefinition, JobDefinition } from "./definition.ts";
import type { EntryType } from "./entry.ts";

/** @throws SamovarError */
export function typeOf({ type, locate }: EntryDefinition, types: readonly EntryType[]): EntryType {
  const known = types.find((each) => each.type === type), names = types.map((each) => each.type);
  if (known) return known;
  const hint = didYouMean(type, names) || `; the types are ${names.join(", ")}`;
  throw new SamovarError("invalid_definition", `Unknown entry type ${quoted(type)}${hint}`, {
    place: locate(["type"]),
  });
}

/** The entry's options, with the variables as they are now. */
export function optionsOf({ options, locate }: EntryDefinition, type: EntryType, variables: VariableScope): unknown {
  return checkOptions(type.options, options, locate, variables.get, {
    sqlOptions: type.unexpanded,
    escapeOf: (option, name) => variables.escapeOf(name, type.escapes?.[option]),
  });
}

/** A transformation of just the step that does an entry's work. */
export function asTransformation(
  { name, file, revision, connections }: JobDefinition,
  entry: EntryDefinition,
  { type, except = [] }: NonNullable<EntryType["step"]>,
): TransformationDefinition {
  const options = orderedRecord(Object.entries(entry.options).filter(([option]) => !except.includes(option)));
  const { locate } = entry, steps = [{ name: entry.name, type, options, locate }];
  return { kind: "transformation", name, file, revision, connections, parameters: {}, steps, services: [], locate };
}
