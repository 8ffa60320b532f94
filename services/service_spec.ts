import * as z from "zod";
import type { OptionPath, ServiceDefinition, TransformationDefinition } from "../engine/definition.ts";
import { duration } from "../engine/duration.ts";
import { didYouMean, quoted, SamovarError } from "../engine/errors.ts";
import { checkOptions, namedValues } from "../engine/options.ts";
import { mapChecked } from "../engine/problems.ts";
import type { CompiledTransformation } from "../engine/step.ts";
import { fieldIndex } from "../engine/types.ts";
import { stepNamed, upstreamOf } from "./steps.ts";
import { durabilityOf, shapeOf, streamingOptions } from "./streaming_spec.ts";
import { type Variables, withTemplates } from "../engine/variables.ts";

const enabled = z.boolean().default(true);

export const DEFAULT_CACHE_MS = 3_600_000;

export const serviceOptions = z.strictObject({
  access: z.array(z.string().min(1)).default([]),
  streaming: streamingOptions.optional(),
  /** Milliseconds; 0 is off. */
  cache: z.union([
    z.boolean().transform((on) => on ? DEFAULT_CACHE_MS : 0),
    z.strictObject({ duration: duration.prefault(DEFAULT_CACHE_MS) }).transform((cache) => cache.duration),
  ], "expected false, or {duration: 1h}").optional(),
  queryPushdown: z.array(z.strictObject({
    step: z.string(),
    parameter: z.string(),
    fields: namedValues(z.string().min(1)).optional(),
    enabled,
  })).default([]),
  parameterPushdown: z.array(z.strictObject({
    field: z.string(),
    parameter: z.string(),
    format: z.string().regex(/^([^%]|%%)*%s([^%]|%%)*$/s, "must hold %s once; write %% for a percent sign").default(
      "%s",
    ),
    enabled,
  })).default([]),
});

/** A service's definition with its options checked. */
export interface ServiceSpec extends z.output<typeof serviceOptions> {
  readonly name: string;
  readonly step: string;
  readonly definition: ServiceDefinition;
}

function problem({ locate }: ServiceDefinition, path: OptionPath, message: string, key = false): SamovarError {
  return new SamovarError("invalid_definition", message, { place: locate(path, { key }) });
}

/**
 * Checks what does not depend on the steps' fields.
 * @throws DefinitionProblems
 */
export function serviceSpecsOf(
  transformation: TransformationDefinition,
  variables: Variables,
  granted?: ReadonlyMap<string, readonly string[]>,
): ServiceSpec[] {
  const defaults = Object.entries(transformation.parameters).map(([name, declared]) => [name, declared.default ?? ""]);
  const variable = withTemplates(Object.fromEntries(defaults), variables);
  const names = { step: transformation.steps.map(({ name }) => name), parameter: defaults.map(([name]) => name) };
  return mapChecked(transformation.services, (definition) => {
    const { name, step, locate } = definition;
    const options = checkOptions(serviceOptions, definition.options, locate, variable);
    if (name.toLowerCase() === "dual") throw problem(definition, ["name"], 'In SQL, "dual" means no table at all');
    if (/^(system|mart)\./i.test(name)) throw problem(definition, ["name"], "That schema is Samovar's own");
    const regularOnly = options.cache ? "cache" : options.queryPushdown.length ? "queryPushdown" : undefined;
    if (options.streaming && regularOnly) {
      throw problem(definition, [regularOnly], `A streaming service takes no ${regularOnly}`, true);
    }
    const requireKnown = (path: OptionPath, kind: keyof typeof names, given: string): void => {
      if (names[kind].includes(given)) return;
      const hint = didYouMean(given, names[kind]) || (kind === "parameter" ? '; declare it under "parameters"' : "");
      throw problem(definition, [...path, kind], `Unknown ${kind} ${quoted(given)}${hint}`);
    };
    for (const kind of ["queryPushdown", "parameterPushdown"] as const) {
      options[kind].forEach((pushdown, i) => {
        requireKnown([kind, i], "parameter", pushdown.parameter);
        if ("step" in pushdown) requireKnown([kind, i], "step", pushdown.step);
      });
    }
    const access = [...options.access, ...granted?.get(name.toLowerCase()) ?? []];
    return { ...options, access, name, step, definition };
  });
}

/**
 * Checks services against their compiled steps.
 * @throws DefinitionProblems
 */
export function checkServices(specs: readonly ServiceSpec[], compiled: CompiledTransformation): void {
  durabilityOf(specs, compiled);
  mapChecked(specs, (spec) => {
    const { definition, streaming, queryPushdown, parameterPushdown, step: stepName } = spec;
    if (streaming) shapeOf(spec, compiled);
    const step = stepNamed(compiled, stepName), { fields } = step.prepared;
    if (step.streaming && !streaming) {
      throw problem(
        definition,
        ["step"],
        `The rows of step ${quoted(stepName)} never end, so its service needs "streaming: {}"`,
      );
    }
    const requireField = (path: OptionPath, name: string, key?: boolean): void => {
      if (fieldIndex(fields, name) >= 0) return;
      const hint = didYouMean(name, fields.map((field) => field.name));
      throw problem(definition, path, `The service has no column ${quoted(name)}${hint}`, key);
    };
    parameterPushdown.forEach(({ field }, i) => requireField(["parameterPushdown", i, "field"], field));
    queryPushdown.forEach((pushdown, i) => {
      const { prepared, type } = stepNamed(compiled, pushdown.step), path = ["queryPushdown", i, "step"];
      if (!("pushdown" in prepared && prepared.pushdown)) {
        throw problem(definition, path, `A condition cannot be pushed into a ${type} step`);
      }
      if (!upstreamOf(step).has(pushdown.step)) {
        throw problem(definition, path, `The service's rows do not come from step ${quoted(pushdown.step)}`);
      }
      for (const name of pushdown.fields?.keys() ?? []) requireField(["queryPushdown", i, "fields", name], name, true);
    });
  });
}
