import * as z from "zod";
import type { Batch } from "./batch.ts";
import type { Evaluation, Expression } from "./expression.ts";
import type { Field } from "./types.ts";
import { didYouMean } from "./errors.ts";
import type { EndlessStep } from "./endless_step.ts";
import type { PrepareContext } from "./step.ts";

export const childOption = z.strictObject({
  file: z.string().describe("The transformation's file."),
  step: z.string().optional().describe(
    "The step of the child whose rows are this step's output. Without one, it has none.",
  ),
}).optional().describe("A transformation to run on each batch.");

/** What a child is handed in place of a batch's own fields. */
export interface Handing {
  readonly fields: readonly Field[];
  /** For each field, over the batch's. */
  readonly values: readonly Expression[];
  of(batch: Batch, evaluation: Evaluation): Batch;
}

/** An endless step whose output is that of its child, if it has one. */
export async function withChild(
  child: z.output<typeof childOption>,
  context: PrepareContext,
  endless: EndlessStep["endless"],
  handing?: Handing,
): Promise<EndlessStep> {
  if (!child) return { fields: endless.fields, endless };
  const transformation = await context.compileChild(child.file, (handing ?? endless).fields, ["child", "file"]);
  if (transformation.definition.engine) {
    throw context.problem(
      ["child", "file"],
      `A child runs where its consumer does; move "engine" from ${child.file} to this file`,
    );
  }
  const own = { ...endless, child: { transformation, step: child.step, handing } };
  if (child.step === undefined) return { fields: [], endless: own };
  const names = transformation.steps.map((step) => step.name);
  const output = transformation.steps[names.indexOf(child.step)];
  if (!output) {
    throw context.problem(
      ["child", "step"],
      `${child.file} has no step "${child.step}"${didYouMean(child.step, names)}`,
    );
  }
  return { fields: output.prepared.fields, endless: own };
}
