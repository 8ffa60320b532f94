import { createHash } from "node:crypto";
import * as z from "zod";
import { ENGINES, type Locate, type TransformationDefinition } from "../../engine/definition.ts";
import { didYouMean, quoted, SamovarError } from "../../engine/errors.ts";
import { hopOption } from "../../engine/hop.ts";
import { FILE_RULES, FLOWS, HOP_CONDITIONS, type JobDefinition } from "../../engine/jobs/definition.ts";
import { checkOptions, locateBelow, namedValues } from "../../engine/options.ts";
import { isRecord, optionAt, orderedRecord } from "../../engine/raw_options.ts";
import { type Dashboard, dashboardOf, isDashboard } from "../dashboards/dashboard_file.ts";
import { connectionsIn, connectionsOption } from "./connections.ts";
import { loggingOption } from "./mart_settings.ts";
import { parseYaml } from "./yaml_file.ts";

export type Definition = TransformationDefinition | JobDefinition;

/** Tells a broken file of ours from some other tool's template or stream of documents. */
export const LOOKS_LIKE_OURS = /(^|^\s*\{)\s*["']?(transformation|job|dashboard)["']?\s*:/m;
const MAX_STEPS = 1000;
const KIND_BY_LIST = { steps: "transformation", entries: "job", panels: "dashboard" };

const name = z.string().min(1);
const optionalText = z.string().nullish().transform((text) => text ?? undefined);
const parameter = z.union([
  z.null().transform(() => ({})),
  z.strictObject({ default: optionalText, description: optionalText }),
]);

export const transformationFile = z.strictObject({
  transformation: name,
  engine: z.enum(ENGINES).optional().describe("Where it runs: `local`, the default, or `spark`."),
  logging: loggingOption,
  description: optionalText,
  parameters: namedValues(parameter).nullish(),
  connections: connectionsOption,
  steps: z.array(z.looseObject({ name, type: name, from: z.union([hopOption, z.array(hopOption)]).optional() })).min(1)
    .max(
      MAX_STEPS,
    ),
  services: z.array(z.looseObject({ name, step: name })).nullish(),
});

const jobHop = z.union([
  name.transform((entry) => ({ entry, on: "success" as const })),
  z.strictObject({ entry: name, on: z.enum(HOP_CONDITIONS).default("success") }),
]);

const jobEntry = z.looseObject({
  name,
  type: name,
  after: z.union([jobHop, z.array(jobHop)]).optional(),
  forEachRow: z.boolean().optional(),
  rowVariables: z.boolean().optional(),
  parallel: z.boolean().optional(),
  resultFiles: z.enum(FILE_RULES).optional(),
  maxRuns: z.int().min(1).optional(),
});

export const jobFile = z.strictObject({
  job: name,
  logging: loggingOption,
  description: optionalText,
  schedule: optionalText,
  flow: z.enum(FLOWS).optional(),
  parameters: namedValues(parameter).nullish(),
  connections: connectionsOption,
  entries: z.array(jobEntry).min(1).max(MAX_STEPS),
});

/**
 * The transformation, job or dashboard in a YAML file, or nothing if the file belongs to some other tool.
 * @throws SamovarError
 */
export function readDefinition(file: string, text: string): Definition | Dashboard | undefined {
  let yaml;
  try {
    yaml = parseYaml(file, text);
  } catch (error) {
    if (LOOKS_LIKE_OURS.test(text)) throw error;
    return undefined;
  }
  const { value, locate } = yaml;
  if (!isRecord(value)) return undefined;
  if (!isJob(value) && !Object.hasOwn(value, "transformation")) {
    return isDashboard(value) ? dashboardOf(file, text, value, locate) : refuseMisspelt(value, locate);
  }

  return definitionOf(file, revisionOf(text), value, locate);
}

export function revisionOf(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}

/** @throws SamovarError */
export function definitionOf(
  file: string,
  revision: string,
  value: Record<string, unknown>,
  locate: Locate,
): Definition {
  const entry = (list: string, i: number, own: string[]): { options: Record<string, unknown>; locate: Locate } => ({
    options: orderedRecord(Object.entries(optionAt(value, [list, i]) as object).filter(([key]) => !own.includes(key))),
    locate: locateBelow(locate, [list, i]),
  });
  if (isJob(value)) {
    const { job, parameters, entries, ...rest } = checkOptions(jobFile, value, locate);
    return {
      ...rest,
      kind: "job",
      name: job,
      file,
      revision,
      parameters: Object.fromEntries(parameters ?? []),
      connections: connectionsIn(file, value, locate),
      entries: entries.map(({ name, type, after, forEachRow, rowVariables, parallel, resultFiles, maxRuns }, i) => {
        const { options, locate } = entry("entries", i, Object.keys(jobEntry.shape));
        const own = {
          name,
          type,
          after: after && [after].flat(),
          forEachRow,
          rowVariables,
          parallel,
          resultFiles,
          maxRuns,
        };
        return { ...own, options, locate: Array.isArray(after) ? locate : asOneHop(locate) };
      }),
      locate,
    };
  }
  const checked = checkOptions(transformationFile, value, locate);
  return {
    kind: "transformation",
    name: checked.transformation,
    description: checked.description,
    logging: checked.logging,
    engine: checked.engine,
    file,
    revision,
    parameters: Object.fromEntries(checked.parameters ?? []),
    connections: connectionsIn(file, value, locate),
    steps: checked.steps.map(({ name, type, from }, i) => {
      const { options, locate } = entry("steps", i, ["name", "type", "from"]);
      return {
        name,
        type,
        from: from && [from].flat(),
        options,
        locate: Array.isArray(from) ? locate : asOneHop(locate),
      };
    }),
    services: (checked.services ?? []).map(({ name, step }, i) => ({
      name,
      step,
      ...entry("services", i, ["name", "step"]),
    })),
    locate,
  };
}

/** Other tools have a key "job" too, but not with a name for its value. */
function isJob(top: Record<string, unknown>): boolean {
  return Object.hasOwn(top, "job") && !isRecord(top.job);
}

/** `from` and `after` are lists in a definition, but may be written as their only item. */
function asOneHop(locate: Locate): Locate {
  return (path = [], part) => locate(path[0] === "from" || path[0] === "after" ? path.toSpliced(1, 1) : path, part);
}

function refuseMisspelt(top: Record<string, unknown>, locate: Locate): undefined {
  const keys = Object.keys(top);
  const placeOf = (key: string): ReturnType<Locate> => locate([key], { key: true });
  const kind = Object.entries(KIND_BY_LIST).find(([list]) => keys.includes(list))?.[1];
  if (!kind || keys.includes(kind)) return undefined;
  for (const key of keys) {
    const hint = didYouMean(key, [kind]);
    if (hint) {
      throw new SamovarError("invalid_definition", `Unknown key ${quoted(key)}${hint}`, { place: placeOf(key) });
    }
  }
}
