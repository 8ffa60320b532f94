import { quoted, SamovarError } from "../engine/errors.ts";
import type { CompiledStep, CompiledTransformation, FiniteStep, PreparedStep, StepIo } from "../engine/step.ts";
import { sameFields } from "../engine/types.ts";
import { mapSteps } from "../engine/runner/map_steps.ts";

/** The transformation with its output steps only passing rows on, for a run that must disturb nothing. */
export function withoutWriters(compiled: CompiledTransformation): CompiledTransformation {
  return mapSteps(compiled, (step) => ({
    writes: false,
    prepared: step.writes ? idle(step) : withQuietChild(step.prepared),
  }));
}

function withQuietChild(prepared: PreparedStep): PreparedStep {
  if (!("endless" in prepared) || !prepared.endless.child) return prepared;
  const { child } = prepared.endless;
  return {
    ...prepared,
    endless: { ...prepared.endless, child: { ...child, transformation: withoutWriters(child.transformation) } },
  };
}

function idle({ name, input, prepared: { fields, ports } }: CompiledStep): FiniteStep {
  const passesRows = sameFields(fields, input);
  const run = async (io: StepIo): Promise<void> => {
    const portIsRead = Object.keys(ports ?? {}).some((port) => io.isRead(port));
    if (portIsRead || (!passesRows && fields.some((_, column) => io.wants(column)))) {
      const message = `step ${
        quoted(name)
      } changes something outside, so it does not run here, yet its rows are needed`;
      throw new SamovarError("not_supported", message);
    }
    for await (const batch of io.input) if (passesRows) await io.emit(batch);
  };
  return { fields, ports, run };
}
