import { basename, dirname, resolve } from "node:path";
import type { Connections } from "../connection.ts";
import type { OptionPath, StepDefinition, TransformationDefinition } from "../definition.ts";
import { didYouMean, type Place, quoted, SamovarError } from "../errors.ts";
import { stampOf } from "../file_stamp.ts";
import type { JobDefinition } from "../jobs/definition.ts";
import { withoutExpansions } from "../options.ts";
import { DefinitionProblems } from "../problems.ts";
import { isRecord, optionAt } from "../raw_options.ts";
import type { CompiledTransformation, ExaminedChild, PlannedLaunch, PrepareContext, StepInput } from "../step.ts";
import type { Field } from "../types.ts";
import type { Environment } from "./compile.ts";
import type { StepNode } from "./graph.ts";
import type { Readings } from "./readings.ts";
import { expandTraced, undeclaredParameters } from "./scope.ts";

type Definition = TransformationDefinition | JobDefinition;

/** Thrown when checking, once all that can be known without looking at a file or a database has been found right. */
export class FieldsUnknown extends Error {
  /** The transformation has an endless step. */
  endless = false;
}

/** The compilation that a step is part of. */
interface Surroundings extends Pick<PrepareContext, "parentFields" | "isStreamChild" | "hasCaller"> {
  readonly definition: TransformationDefinition;
  readonly environment: Environment;
  readonly connections: Connections;
  /** The files from the root down to this one. */
  readonly lineage: readonly string[];
  nodes(): readonly StepNode[];
  compileChild(child: TransformationDefinition, fields: readonly Field[]): Promise<CompiledTransformation>;
  examine(child: Definition, launch: PlannedLaunch): Promise<ExaminedChild>;
}

/** What one step may ask while it is prepared. Whatever it reads is noted in `readings`. */
export function prepareContext(
  step: StepDefinition,
  inputs: readonly StepInput[],
  readings: Readings,
  around: Surroundings,
): PrepareContext {
  const { name: stepName, options, locate } = step;
  const { definition, environment, connections, lineage } = around;
  const resolvePath = (path: string): string => resolve(dirname(definition.file), path);
  const conceal = (path: OptionPath, message: string): string =>
    withoutExpansions(message, optionAt(options, path), readings.get);
  const problem = (path: OptionPath, message: string): SamovarError =>
    new SamovarError("invalid_definition", conceal(path, message), { place: locate(path) });
  const mayLook = (): boolean => (readings.looked = true) && !readings.pending;
  const load = async (file: string, kind: Definition["kind"], path: OptionPath): Promise<Definition> => {
    if (!mayLook() && /\$\{|%%/.test(String(optionAt(options, path)))) throw new FieldsUnknown();
    const child = await environment.load(resolvePath(file)).catch((error) => {
      const missing = error instanceof SamovarError && error.code === "not_found";
      throw missing ? problem(path, `There is no file ${quoted(file)}; the path is relative to this file`) : error;
    });
    if (child.kind === kind) return child;
    throw problem(path, `${quoted(file)} is a ${child.kind}, but this step runs a ${kind}`);
  };
  return {
    stepName,
    input: inputs[0]?.fields ?? [],
    inputs,
    hasReader: (port) =>
      around.nodes().some(({ hops }) => hops?.some((hop) => hop.step === stepName && hop.port === port)),
    parentFields: around.parentFields,
    timeZone: environment.timeZone,
    isStreamChild: around.isStreamChild,
    hasCaller: around.hasCaller,
    variable: readings.get,
    expand: (text) => expandTraced(text, readings.find),
    isParameter: readings.isParameter,
    filterParameters: filterParametersOf(definition, stepName),
    parameterFormats: (name) => parameterFormatsOf(definition, name),
    discover: async (look) => {
      if (!mayLook() || environment.offline) throw new FieldsUnknown();
      return readings.discovered = await look();
    },
    planQuery: (sql, window) =>
      (mayLook() && environment.planQuery?.(sql, readings.get, window)) || Promise.reject(new FieldsUnknown()),
    readsFile: (path) => void readings.files.set(path, stampOf(path)),
    resolvePath,
    problem,
    written: (path) => optionAt(options, path),
    within(path, bind) {
      try {
        return bind();
      } catch (error) {
        if (!(error instanceof SamovarError) || error.place?.file) throw error;
        const text = optionAt(options, path);
        const offset = error.place && typeof text === "string" ? offsetOf(error.place, text) : undefined;
        throw new SamovarError(error.code, conceal(path, error.message), { place: locate(path, { offset }) });
      }
    },
    connection: (name, types, path) => {
      const connection = connections.get(name, readings.find);
      if (connection && types.includes(connection.type)) return connection;
      const hint = didYouMean(name, connections.names()) || "; connections are named in samovar.yaml";
      throw problem(
        path,
        connection
          ? `The connection ${quoted(name)} is of type ${connection.type}, but this step needs ${types.join(" or ")}`
          : `Unknown connection ${quoted(name)}${hint}`,
      );
    },
    compileChild: async (file, fields, path) => {
      const absolute = resolvePath(file);
      if (lineage.includes(absolute)) {
        const loop = [...lineage.slice(lineage.indexOf(absolute)), absolute].map((file) => basename(file));
        throw problem(path, `A transformation cannot be its own child: ${loop.join(" runs ")}`);
      }
      const child = await load(file, "transformation", path) as TransformationDefinition;
      return await around.compileChild(child, fields);
    },
    examineChild: async (file, launch) => {
      const child = await load(file, launch.kind, ["file"]);
      const undeclared = undeclaredParameters(
        child,
        launch.parameters,
        (name) => locate(["parameters", name], { key: true }),
      );
      if (undeclared.length > 0) throw new DefinitionProblems(undeclared);
      const examined = await around.examine(child, launch);
      if (examined.fields || !launch.needsFields) return examined;
      if (environment.offline && child.kind !== "job") throw new FieldsUnknown();
      const message = `The fields of the result rows of ${quoted(file)} are not known before it runs`;
      throw problem(["file"], `${message}; declare them under "fields"`);
    },
  };
}

/** Read from the raw options, because the steps are compiled before their services are checked. */
function filterParametersOf({ services }: TransformationDefinition, step: string): Set<string> {
  const pushdowns = services.flatMap(({ options }) => options.queryPushdown).filter(isRecord);
  return new Set(
    pushdowns.filter((each) => each.step === step && each.parameter).map((each) => String(each.parameter)),
  );
}

function parameterFormatsOf({ services }: TransformationDefinition, name: string): string[][] {
  return services.flatMap(({ options }) => options.parameterPushdown).filter(isRecord).flatMap((pushdown) => {
    const around = pushdown.parameter === name && /^((?:[^%]|%%)*)%s(.*)$/s.exec(String(pushdown.format));
    return around ? [around.slice(1).map((text) => text.replaceAll("%%", "%"))] : [];
  });
}

function offsetOf({ line, column }: Place, text: string): number {
  return text.split("\n", line - 1).reduce((offset, earlier) => offset + earlier.length + 1, column - 1);
}
