import * as z from "zod";
import { duration } from "../engine/duration.ts";
import { didYouMean, quoted, SamovarError } from "../engine/errors.ts";
import type { CompiledTransformation } from "../engine/step.ts";
import { type Field, fieldIndex } from "../engine/types.ts";
import { sourcesOf } from "../streaming/batch_runner.ts";
import { durabilityOption } from "../streaming/intake/consumer.ts";
import type { LogShape } from "../streaming/log/service_log.ts";
import type { EventTime } from "../streaming/log/watermark.ts";
import type { ServiceSpec } from "./service_spec.ts";
import { stepNamed, upstreamOf } from "./steps.ts";

const positiveDuration = duration.refine((ms) => ms > 0, "must be above 0");

export const streamingOptions = z.strictObject({
  retain: z.strictObject({
    rows: z.int().min(1).default(1_000_000),
    time: positiveDuration.prefault("1h"),
    latestBy: z.array(z.string()).optional(),
    maxKeys: z.int().min(1).max(10_000_000).default(100_000),
  }).prefault({}),
  rowsLimit: z.int().min(1).optional(),
  timeLimit: positiveDuration.optional(),
  eventTime: z.strictObject({
    field: z.string(),
    lateness: duration.prefault("2s"),
    idle: positiveDuration.prefault("30s"),
    maxFuture: duration.prefault("1h"),
    partitionBy: z.array(z.string()).optional(),
  }).optional(),
  durability: durabilityOption.optional(),
});

function problem({ definition }: ServiceSpec, path: (string | number)[], message: string): SamovarError {
  return new SamovarError("invalid_definition", message, { place: definition.locate(["streaming", ...path]) });
}

function columnOf(
  spec: ServiceSpec,
  fields: readonly Field[],
  name: string,
  path: (string | number)[],
  why?: string,
): number {
  const column = fieldIndex(fields, name);
  if (column >= 0) return column;
  throw problem(
    spec,
    path,
    `The service has no column ${quoted(name)}${why ?? didYouMean(name, fields.map((field) => field.name))}`,
  );
}

/** @throws SamovarError if it names columns that the service lacks. */
export function shapeOf(spec: ServiceSpec, compiled: CompiledTransformation): LogShape {
  const fields = stepNamed(compiled, spec.step).prepared.fields.map(({ name, type }) => ({ name, type }));
  const eventTime = eventTimeOf(spec, compiled);
  const { latestBy, maxKeys } = spec.streaming!.retain;
  const columns = latestBy?.map((name, i) => columnOf(spec, fields, name, ["retain", "latestBy", i]));
  return { fields, eventField: eventTime && fields[eventTime.column].name, latestBy: columns && { columns, maxKeys } };
}

/** @throws SamovarError if it names columns that the service lacks. */
export function eventTimeOf(spec: ServiceSpec, compiled: CompiledTransformation): EventTime | undefined {
  const options = spec.streaming?.eventTime, step = stepNamed(compiled, spec.step), { fields } = step.prepared;
  if (!options) return undefined;
  const column = columnOf(spec, fields, options.field, ["eventTime", "field"]), { type } = fields[column];
  if (type !== "timestamp") {
    throw problem(
      spec,
      ["eventTime", "field"],
      `Event time must be a timestamp, but ${quoted(options.field)} is ${type}`,
    );
  }
  const upstream = upstreamOf(step);
  const ofSources = sourcesOf(compiled).flatMap(({ name, prepared }) =>
    upstream.has(name) ? prepared.endless.partitionFields ?? [] : []
  );
  const why = ". Without it, the rows of a partition that lags would be late; keep that field, or set partitionBy";
  const partitionColumns =
    options.partitionBy?.map((name, i) => columnOf(spec, fields, name, ["eventTime", "partitionBy", i])) ??
      [...new Set(ofSources)].map((name) => columnOf(spec, fields, name, ["eventTime"], why));
  return { ...options, column, partitionColumns };
}

/**
 * A stream's own setting, which its consumers and services may each give, since they are stored together.
 * @throws SamovarError if they disagree.
 */
export function durabilityOf(
  specs: readonly ServiceSpec[],
  compiled: CompiledTransformation,
): "disk" | "memory" | undefined {
  const given = new Set([
    ...sourcesOf(compiled).map(({ prepared }) => prepared.endless.durability),
    ...specs.map((spec) => spec.streaming?.durability),
  ]);
  given.delete(undefined);
  if (given.size <= 1) return [...given][0];
  const message =
    "A transformation's consumers and services are stored together, so they must have the same durability";
  throw new SamovarError("invalid_definition", message, { place: compiled.definition.locate() });
}
