import { isDeepStrictEqual } from "node:util";
import type { Batch } from "../../engine/batch.ts";
import type { EndlessStep } from "../../engine/endless_step.ts";
import type { CompiledTransformation } from "../../engine/step.ts";
import { sourcesOf } from "../../streaming/batch_runner.ts";
import type { Instance } from "../live/instance.ts";
import { mapSteps } from "../../engine/runner/map_steps.ts";

/**
 * The transformation with each consumer that the running instance has too listening to that one, in place of the
 * broker. So a queue can be previewed, which a second reader would take messages from.
 */
export function withTaps(compiled: CompiledTransformation, running?: Instance): CompiledTransformation {
  if (!running || !["starting", "running", "degraded"].includes(running.stream.state.status)) return compiled;
  const { taps } = running.stream;
  return mapSteps(compiled, ({ name, prepared }) => {
    const isConsumer = "endless" in prepared && prepared.endless.batch;
    if (!isConsumer || !isDeepStrictEqual(sourceOf(compiled, name), sourceOf(running.compiled, name))) return {};
    if (sourcesOf(running.compiled).some((source) => source.name === name && source.prepared.endless.relayed)) {
      return {};
    }
    const open: EndlessStep["endless"]["open"] = (intake) => {
      const tap = (step: string, messages: Batch): void => {
        if (step === name && messages.length > 0 && !intake.room()) intake.accept({ messages }).catch(() => {});
      };
      taps.add(tap);
      intake.report("running");
      return Promise.resolve({ close: () => Promise.resolve(void taps.delete(tap)) });
    };
    return { prepared: { ...prepared, endless: { ...prepared.endless, batch: { rows: 0, duration: 0 }, open } } };
  });
}

/** All that decides which messages a consumer gets. */
function sourceOf({ definition: { steps, parameters } }: CompiledTransformation, name: string): unknown {
  const step = steps.find((each) => each.name === name);
  return [step?.type, { ...step?.options, child: undefined }, parameters];
}
