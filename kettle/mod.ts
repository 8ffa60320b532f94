import type { Pending } from "../engine/definition.ts";
import { describeError, type SamovarError } from "../engine/errors.ts";
import { DefinitionProblems } from "../engine/problems.ts";
import type { Field } from "../engine/types.ts";
import type { TypeName } from "../wire/values.ts";
import type { Document } from "./document.ts";
import { lowerJob } from "./jobs/job.ts";
import type { KettleFile } from "./step.ts";
import { type LoweredTransformation, lowerTransformation } from "./transformation.ts";
import { parseXml } from "./xml.ts";

/** Tried in turn for the fields that are not known yet. What comes out the same for each does not depend on them. */
const ASSUMPTIONS: readonly TypeName[] = ["string", "integer", "timestamp", "boolean"];

/** A Kettle file as a YAML file would have it. */
export interface KettleDocument extends Document {
  readonly pending?: Pending<KettleDocument>;
}

/** @throws DefinitionProblems with everything that stands in the way. */
export function readKettle(path: string, text: string, project?: string): KettleDocument {
  const root = parseXml(path, text);
  const file: KettleFile = { path, project, root, isHop: root.tag === "pipeline" || root.tag === "workflow" };
  if (root.tag === "transformation" || root.tag === "pipeline") return transformationOf(file, new Map());
  if (root.tag === "job" || root.tag === "workflow") return lowerJob(file);
  throw root.invalid(`This is no transformation, pipeline or job: it begins with <${root.tag}>`);
}

function transformationOf(file: KettleFile, fields: ReadonlyMap<string, readonly Field[]>): KettleDocument {
  const lower = (assumed: TypeName): LoweredTransformation => lowerTransformation(file, { fields, assumed });
  const { value, locate, problems, awaited, provisional } = lower(ASSUMPTIONS[0]);
  let tried: LoweredTransformation[] | undefined;
  const others = (): LoweredTransformation[] => tried ??= ASSUMPTIONS.slice(1).map(lower);
  const alwaysArises = (error: SamovarError): boolean =>
    others().every(({ problems }) => problems.some((other) => describeError(other.error) === describeError(error)));

  const certain = problems.filter(({ error, isProvisional }) => !isProvisional || alwaysArises(error));
  if (certain.length > 0) throw new DefinitionProblems(certain.map(({ error }) => error));
  if (awaited.size === 0) return { value, locate };
  return {
    value,
    locate,
    pending: {
      awaited: new Set(awaited.keys()),
      provisional,
      matters: () =>
        problems.length > 0 || others().some((other) => JSON.stringify(other.value) !== JSON.stringify(value)),
      knowing: (step, found) => transformationOf(file, new Map([...fields, [awaited.get(step)!, found]])),
    },
  };
}
