import { SamovarError } from "../../engine/errors.ts";
import type { CompiledTransformation } from "../../engine/step.ts";
import { type SparkOptions, sparkOptions } from "../../spark/connection.ts";
import type { Settings } from "./settings.ts";

/** The transformation with its work on Spark. When only checking, it is left as it is once it is found to fit. */
export async function onSpark(
  compiled: CompiledTransformation,
  { settings, directory }: { readonly settings: Settings; readonly directory: string },
  offline?: boolean,
): Promise<CompiledTransformation> {
  const { planForSpark } = await import("../../spark/mod.ts"), plan = await planForSpark(compiled, offline);
  const names = settings.sparkConnections, name = names.length > 1 ? names.find((each) => each === "spark") : names[0];
  if (names.length > 0 && name === undefined) {
    const message = `There are several spark connections (${names.join(", ")}); name the one to use "spark"`;
    throw new SamovarError("invalid_definition", message, { place: compiled.definition.locate(["engine"]) });
  }
  if (offline) return compiled;
  const options = name === undefined ? sparkOptions.parse({}) : settings.connections.get(name)!() as object;
  return plan.runnable({ ...options as SparkOptions, directory });
}

/** The Spark SQL of a transformation that was compiled for this process. */
export async function explainOnSpark(compiled: CompiledTransformation): Promise<string> {
  const { planForSpark } = await import("../../spark/mod.ts");
  return (await planForSpark(compiled)).explain();
}
