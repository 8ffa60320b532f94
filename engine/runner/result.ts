import { quoted, SamovarError } from "../errors.ts";
import type { CompiledStep } from "../step.ts";
import { sameFields } from "../types.ts";

/** The steps whose rows are a run's result. @throws SamovarError if their fields differ. */
export function resultStepsOf(steps: Iterable<CompiledStep>): CompiledStep[] {
  const found = [...steps].filter(({ prepared }) => "isResult" in prepared && prepared.isResult);
  const other = found.find(({ prepared }) => !sameFields(prepared.fields, found[0].prepared.fields));
  if (!other) return found;
  const names = `${quoted(found[0].name)} and ${quoted(other.name)}`;
  throw new SamovarError("invalid_definition", `Steps ${names} both give result rows, so they need the same fields`);
}
