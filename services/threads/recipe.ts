import { isRecord, orderedRecord, Spelled } from "../../engine/raw_options.ts";
import { origins } from "../../engine/runner/readings.ts";
import type { Variable } from "../../engine/runner/scope.ts";
import type { CompiledStep, CompiledTransformation, PreparedStep, StepInput } from "../../engine/step.ts";
import type { Field } from "../../engine/types.ts";
import { environmentValues } from "../../engine/variables.ts";

/**
 * A compiled transformation as plain data, from which a thread prepares the same steps. It holds all that they read
 * when they were first prepared, so the thread opens no definition, whatever its format and however it has changed.
 */
export interface Recipe {
  readonly file: string;
  readonly timeZone: string;
  readonly parentFields?: readonly Field[];
  /** What messages must not show. */
  readonly secrets: readonly string[];
  readonly steps: readonly StepRecipe[];
}

export interface StepRecipe extends Pick<CompiledStep, "name" | "type" | "input" | "inputs"> {
  readonly from: readonly { readonly step: string; readonly port?: string; readonly input: number }[];
  readonly fields: readonly Field[];
  /** Absent for a step that the runs leave out. Its hops still tell the others which of their ports have readers. */
  readonly preparation?: Preparation;
}

export interface Preparation {
  readonly options: PlainOptions;
  readonly inputs: readonly StepInput[];
  readonly variables: ReadonlyMap<string, Variable | undefined>;
  readonly discovered: unknown;
}

/** Options in a form that keeps the order of keys and the spelling of numbers when it is cloned. */
type PlainOptions =
  | { readonly scalar: unknown }
  | { readonly spelled: Pick<Spelled, "value" | "text"> }
  | { readonly items: readonly PlainOptions[] }
  | { readonly entries: readonly (readonly [string, PlainOptions])[] };

/** For runs of `only` these steps, or else of all, which must be able to move. */
export function recipeOf(compiled: CompiledTransformation, only?: ReadonlySet<string>): Recipe {
  const { definition: { file }, timeZone, parentFields } = compiled;
  const steps = compiled.steps.map(({ name, type, input, inputs, from, prepared }): StepRecipe => ({
    name,
    type,
    input,
    inputs,
    from: from.map((hop) => ({ ...hop, step: hop.step.name })),
    fields: prepared.fields,
    preparation: only && !only.has(name) ? undefined : preparationOf(prepared),
  }));
  return { file, timeZone, parentFields, secrets: [...environmentValues], steps };
}

function preparationOf(prepared: PreparedStep): Preparation {
  const { definition, readings: { inputs, variables, discovered } } = origins.get(prepared)!;
  return { options: plainOptions(definition.options), inputs, variables, discovered };
}

function plainOptions(raw: unknown): PlainOptions {
  if (raw instanceof Spelled) return { spelled: { ...raw } };
  if (Array.isArray(raw)) return { items: raw.map(plainOptions) };
  if (!isRecord(raw)) return { scalar: raw };
  return { entries: Object.entries(raw).map(([key, item]) => [key, plainOptions(item)]) };
}

export function rawOptions(plain: PlainOptions): unknown {
  if ("spelled" in plain) return new Spelled(plain.spelled.value, plain.spelled.text);
  if ("items" in plain) return plain.items.map(rawOptions);
  if ("scalar" in plain) return plain.scalar;
  return orderedRecord(plain.entries.map(([key, item]) => [key, rawOptions(item)]));
}
