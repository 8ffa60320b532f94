import * as z from "zod";
import { didYouMean } from "./errors.ts";
import type { EndlessStep } from "./endless_step.ts";
import type { PrepareContext } from "./step.ts";

export const childOption = z.strictObject({
  file: z.string().describe("The transformation's file."),
  step: z.string().describe("The step of the child whose rows are this step's output."),
}).optional().describe("A transformation to run on each batch.");

/** An endless step whose output is that of its child, if it has one. */
export async function withChild(
  child: z.output<typeof childOption>,
  context: PrepareContext,
  endless: EndlessStep["endless"],
): Promise<EndlessStep> {
  if (!child) return { fields: endless.fields, endless };
  const transformation = await context.compileChild(child.file, endless.fields, ["child", "file"]);
  const names = transformation.steps.map((step) => step.name);
  const output = transformation.steps[names.indexOf(child.step)];
  if (!output) {
    throw context.problem(
      ["child", "step"],
      `${child.file} has no step "${child.step}"${didYouMean(child.step, names)}`,
    );
  }
  return { fields: output.prepared.fields, endless: { ...endless, child: { transformation, step: child.step } } };
}
