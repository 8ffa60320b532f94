import type { SamovarError } from "../engine/errors.ts";
import type { Element } from "./element.ts";

/** What to do about the step types that are left out on purpose. */
const ADVICE: Readonly<Record<string, string>> = {
  UserDefinedJavaClass: "it holds Java code, which cannot run here, so rewrite it as a JavaScript step",
  MetaInject: "save the transformation that it makes, and use that",
};

/** For a step whose `<type>` has no lowering. */
export function refusalOfType(type: Element): SamovarError {
  const id = type.required();
  return type.unsupported("This type of step", Object.hasOwn(ADVICE, id) ? ADVICE[id] : undefined);
}
