import { basename, dirname, resolve } from "node:path";
import { Connections } from "../connection.ts";
import type { OptionPath, StepDefinition, TransformationDefinition } from "../definition.ts";
import { didYouMean, type ErrorCode, type Place, quoted, SamovarError } from "../errors.ts";
import { stampOf } from "../file_stamp.ts";
import { checkOptions, withoutExpansions } from "../options.ts";
import type { JobDefinition } from "../jobs/definition.ts";
import { DefinitionProblems, problemsOf } from "../problems.ts";
import { isRecord, optionAt } from "../raw_options.ts";
import { withoutSecrets } from "../secrets.ts";
import type {
  CompiledStep,
  CompiledTransformation,
  Connection,
  ConnectionType,
  ExaminedChild,
  PlannedLaunch,
  PrepareContext,
  PreparedStep,
  ProjectQuery,
  StepInput,
  StepType,
} from "../step.ts";
import type { Field } from "../types.ts";
import type { Variables } from "../variables.ts";
import type { Launcher } from "./context.ts";
import { orderSteps, type StepNode } from "./graph.ts";
import { checkOnStream, inputsOf } from "./inputs.ts";
import { origins, Readings, type StepMemory } from "./readings.ts";
import { resultStepsOf } from "./result.ts";
import { escapeFor, expandTraced, undeclaredParameters, VariableScope } from "./scope.ts";

export { DefinitionProblems };

type Definition = TransformationDefinition | JobDefinition;

/** What a transformation needs from its project. */
export interface Environment {
  /** Has at least the types of these steps, of those that exist. */
  stepTypes(steps: readonly StepDefinition[]): readonly StepType[] | Promise<readonly StepType[]>;
  readonly timeZone: string;
  readonly variable: Variables;
  /** By name. Each throws if its settings are wrong. */
  readonly connections: ReadonlyMap<string, () => Connection>;
  /** What a file's own connections may be. */
  readonly connectionTypes?: readonly ConnectionType[];
  /** Only checking: no step may look at its file or database. */
  readonly offline?: boolean;
  readonly launcher?: Launcher;
  load(file: string): Promise<Definition>;
  /** Whether a run above or before one of this file may give the variable. */
  provides?(file: string, name: string): boolean;
  planQuery?(sql: string, variable: Variables, window?: unknown): Promise<ProjectQuery>;
}

export interface CompileOptions {
  /** A caller's values, which are never expanded. */
  readonly parameters?: Readonly<Record<string, string | null>>;
  /** Which of `parameters` came with a query, and not from whoever runs the project. */
  readonly untrusted?: ReadonlySet<string>;
  readonly parentFields?: readonly Field[];
  /** In place of `parameters`. */
  readonly variables?: VariableScope;
  /** Kept between compilations of one file. What a step learnt by looking holds only for the same `occasion`. */
  readonly memory?: StepMemory;
  readonly occasion?: string;
}

/** Faults that no value of a variable would mend. */
const CERTAIN: readonly ErrorCode[] = ["undefined_column", "undefined_function", "undefined_parameter"];

/** Thrown when checking, once all that can be known without looking at a file or a database has been found right. */
export class FieldsUnknown extends Error {
  /** The transformation has an endless step. */
  endless = false;
}

/**
 * Checks a definition and prepares its steps. It opens nothing but child files.
 * @throws DefinitionProblems with every problem that does not follow from another.
 */
export function compileTransformation(
  definition: TransformationDefinition,
  environment: Environment,
  options: CompileOptions = {},
): Promise<CompiledTransformation> {
  return new Compilation(definition, environment, options).compile();
}

class Compilation {
  readonly #steps = new Map<string, CompiledStep>();
  readonly #revisions = new Map<string, string>();
  /** Each step's own, since a step may note more files as it runs. */
  readonly #inputFiles: ReadonlyMap<string, string>[] = [];
  readonly #variables: VariableScope;
  readonly #connections: Connections;
  #nodes: readonly StepNode[] = [];
  #endless = false;

  constructor(
    public definition: TransformationDefinition,
    readonly environment: Environment,
    readonly options: CompileOptions,
    readonly parent?: Compilation,
    readonly isStreamChild = false,
  ) {
    const parameters = Object.fromEntries(
      Object.entries(options.parameters ?? {}).map((
        [name, value],
      ) => [name, value !== null && options.untrusted?.has(name) ? { value, origin: "caller" as const } : value]),
    );
    this.#variables = options.variables ?? new VariableScope(definition, environment.variable, {
      parent: parent && parent.#variables,
      parameters,
      expects: (name) => !!environment.offline && !!environment.provides?.(definition.file, name),
    });
    this.#connections = new Connections(definition.connections, environment.connections, environment.connectionTypes);
    this.#revisions.set(definition.file, definition.revision);
  }

  async compile(): Promise<CompiledTransformation> {
    const { definition, environment, options: { memory } } = this;
    const refusals = this.#connections.refusals();
    if (refusals.length > 0) throw new DefinitionProblems(refusals);
    const problems = [...undeclaredParameters(definition, this.options.parameters), ...this.#serviceProblems()];
    let unknown: FieldsUnknown | undefined;
    this.#nodes = memory?.nodes ?? await this.#order(problems);
    if (memory && problems.length === 0) memory.nodes = this.#nodes;
    const tried = new Set<string>();
    for (let at = 0; at < this.#nodes.length; at++) {
      const node = this.#nodes[at], { name } = node.definition, { pending } = this.definition;
      if (tried.has(name) || pending?.provisional.has(name)) continue;
      tried.add(name);
      try {
        const step = await this.#compileStep(node);
        if (step) this.#steps.set(name, step);
        if (step && pending?.awaited.has(name)) {
          this.definition = pending.knowing(name, step.prepared.fields);
          this.#nodes = await this.#order(problems);
          at = -1;
        }
      } catch (error) {
        if (error instanceof FieldsUnknown) {
          unknown = error;
          continue;
        }
        const place = node.definition.locate();
        problems.push(...problemsOf(error).map((problem) => problem.place ? problem : moved(problem, place)));
      }
    }
    if (problems.length > 0) {
      const lineOf = ({ place }: SamovarError): number => place?.file === definition.file ? place.line : 2 ** 31;
      throw new DefinitionProblems(problems.sort((a, b) => lineOf(a) - lineOf(b)));
    }
    if (unknown) throw Object.assign(unknown, { endless: this.#endless });
    const inputFiles = this.#inputFiles;
    return {
      definition: this.definition,
      steps: [...this.#steps.values()],
      timeZone: environment.timeZone,
      parentFields: this.options.parentFields,
      revisions: this.#revisions,
      get inputFiles(): ReadonlyMap<string, string> {
        return new Map(inputFiles.flatMap((files) => [...files]));
      },
      variable: this.#variables.get,
      variables: this.#variables,
      launcher: environment.launcher,
    };
  }

  async #order(problems: SamovarError[]): Promise<StepNode[]> {
    const { steps } = this.definition;
    return orderSteps(steps, await this.environment.stepTypes(steps), problems);
  }

  #serviceProblems(): SamovarError[] {
    const names = this.definition.steps.map(({ name }) => name);
    return this.definition.services.filter(({ step }) => !names.includes(step)).map(({ step, locate }) =>
      invalid(`Unknown step ${quoted(step)}${didYouMean(step, names)}`, locate(["step"]))
    );
  }

  /** Gives nothing when a problem elsewhere leaves the step's input unknown; its options are still checked. */
  async #compileStep({ definition, type, hops }: StepNode): Promise<CompiledStep | undefined> {
    if (!type) return undefined;
    const { name, locate } = definition;
    if (!hops?.every((hop) => this.#steps.has(hop.step))) {
      return await this.#attempt([], (readings) => void this.#optionsOf(definition, type, readings));
    }
    const from = hops.map(({ step, port, input }) => ({ step: this.#steps.get(step)!, port, input }));
    const inputs = inputsOf(definition, hops, this.#steps);
    const input = inputs[0]?.fields ?? [];
    const prepared = await this.#prepare(definition, type, inputs);

    const fed = inputs.some(({ endless }) => endless);
    this.#endless ||= "endless" in prepared;
    checkOnStream(definition, inputs, prepared);
    if (this.parent && "endless" in prepared) {
      throw invalid(`Step ${quoted(name)} never ends, so it cannot be in a child transformation`, locate(["type"]));
    }
    return {
      name,
      type: type.type,
      from,
      input,
      inputs: [input, ...inputs.slice(1).map(({ fields }) => fields)],
      prepared,
      writes: ("run" in prepared ? prepared.writes : undefined) ?? type.writes ?? false,
      streaming: fed || "endless" in prepared,
    };
  }

  async #prepare(step: StepDefinition, type: StepType, inputs: readonly StepInput[]): Promise<PreparedStep> {
    const { memory, occasion } = this.options;
    let known = memory?.steps.get(step);
    if (!known?.readings.holdFor(this.#variables, inputs, occasion)) {
      known = await this.#attempt(inputs, async (readings) => {
        const options = this.#optionsOf(step, type, readings);
        return { readings, prepared: await type.prepare(options, this.#contextOf(step, inputs, readings)) };
      });
      memory?.steps.set(step, known);
      origins.set(known.prepared, { definition: step, readings: known.readings });
    }
    this.#inputFiles.push(known.readings.files);
    return known.prepared;
  }

  /** Work that fails on a stand-in for a pending value tries another, and then leaves the step's fields unknown. */
  async #attempt<T>(inputs: readonly StepInput[], work: (readings: Readings) => T | Promise<T>): Promise<T> {
    for (const standIn of [null, "1"]) {
      const readings = new Readings(this.#variables, inputs, this.options.occasion, standIn);
      try {
        return await work(readings);
      } catch (error) {
        if (!readings.pending || error instanceof FieldsUnknown) throw error;
        if (problemsOf(error).every(({ code }) => CERTAIN.includes(code))) throw error;
      }
    }
    throw new FieldsUnknown();
  }

  #optionsOf({ options, locate }: StepDefinition, type: StepType, readings: Readings): unknown {
    const checked = checkOptions(type.options, options, locate, readings.get, {
      sqlOptions: type.sqlOptions,
      escapeOf: (option, name) => escapeFor(readings.find(name), type.escapes?.[option]),
    });
    this.#endless ||= type.isEndless?.(checked) ?? false;
    return checked;
  }

  #contextOf(step: StepDefinition, inputs: readonly StepInput[], readings: Readings): PrepareContext {
    const { name: stepName, options, locate } = step;
    const { environment } = this;
    const resolvePath = (path: string): string => resolve(dirname(this.definition.file), path);
    const conceal = (path: OptionPath, message: string): string =>
      withoutExpansions(message, optionAt(options, path), readings.get);
    const problem = (path: OptionPath, message: string): SamovarError => invalid(conceal(path, message), locate(path));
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
        this.#nodes.some(({ hops }) => hops?.some((hop) => hop.step === stepName && hop.port === port)),
      parentFields: this.options.parentFields,
      timeZone: environment.timeZone,
      isStreamChild: this.isStreamChild,
      hasCaller: this.#variables.hasCaller,
      variable: readings.get,
      expand: (text) => expandTraced(text, readings.find),
      isParameter: readings.isParameter,
      filterParameters: filterParametersOf(this.definition, stepName),
      parameterFormats: (name) => parameterFormatsOf(this.definition, name),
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
        const connection = this.#connections.get(name, readings.find);
        if (connection && types.includes(connection.type)) return connection;
        const hint = didYouMean(name, this.#connections.names()) || "; connections are named in samovar.yaml";
        throw problem(
          path,
          connection
            ? `The connection ${quoted(name)} is of type ${connection.type}, but this step needs ${types.join(" or ")}`
            : `Unknown connection ${quoted(name)}${hint}`,
        );
      },
      compileChild: async (file, fields, path) => {
        const absolute = resolvePath(file);
        const lineage = this.#lineage().map(({ definition }) => definition.file);
        if (lineage.includes(absolute)) {
          const loop = [...lineage.slice(lineage.indexOf(absolute)), absolute].map((file) => basename(file));
          throw problem(path, `A transformation cannot be its own child: ${loop.join(" runs ")}`);
        }
        const child = await load(file, "transformation", path) as TransformationDefinition;
        return await this.#compileChild(new Compilation(child, environment, { parentFields: fields }, this, true));
      },
      examineChild: async (file, launch) => {
        const child = await load(file, launch.kind, ["file"]);
        const undeclared = undeclaredParameters(
          child,
          launch.parameters,
          (name) => locate(["parameters", name], { key: true }),
        );
        if (undeclared.length > 0) throw new DefinitionProblems(undeclared);
        const examined = await this.#examine(child, launch);
        if (examined.fields || !launch.needsFields) return examined;
        if (environment.offline && child.kind !== "job") throw new FieldsUnknown();
        const message = `The fields of the result rows of ${quoted(file)} are not known before it runs`;
        throw problem(["file"], `${message}; declare them under "fields"`);
      },
    };
  }

  async #examine(child: Definition, launch: PlannedLaunch): Promise<ExaminedChild> {
    // A file may run itself, as long as its rows come to an end.
    if (child.kind === "job" || this.#lineage().some(({ definition }) => definition.file === child.file)) {
      return { writes: true };
    }
    const { environment } = this, { parameters, inheritVariables: inherit, needsFields } = launch;
    const expects = (name: string): boolean =>
      (inherit || Object.hasOwn(parameters, name)) && !!environment.provides?.(child.file, name);
    const variables = new VariableScope(child, environment.variable, {
      parent: this.#variables,
      inherit,
      parameters,
      variables: launch.variables,
      parametersFrom: launch.parametersFrom,
      expects,
    });
    const within = { ...environment, offline: environment.offline || !needsFields };
    const compilation = new Compilation(child, within, { variables, parentFields: launch.fields }, this);
    const whole = await this.#compileChild(compilation).catch((error) => {
      if (!(error instanceof FieldsUnknown)) throw error;
    });
    const [result] = resultStepsOf(compilation.#steps.values());
    if (whole && !result && needsFields) {
      throw invalid(
        `${quoted(child.name)} has no rows-to-result step, so it gives no rows to read`,
        child.locate(["steps"], { key: true }),
      );
    }
    const writes = compilation.#nodes.some(({ definition, type }) =>
      compilation.#steps.get(definition.name)?.writes ?? (type!.writes || type!.mayWrite)
    );
    return { fields: result?.prepared.fields, writes };
  }

  async #compileChild(child: Compilation): Promise<CompiledTransformation> {
    try {
      return await child.compile();
    } finally {
      for (const [file, revision] of child.#revisions) this.#revisions.set(file, revision);
      this.#inputFiles.push(...child.#inputFiles);
    }
  }

  /** From the root down to this one. */
  #lineage(): Compilation[] {
    return [...this.parent ? this.parent.#lineage() : [], this];
  }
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

function invalid(message: string, place: Place, code: ErrorCode = "invalid_definition"): SamovarError {
  return new SamovarError(code, message, { place });
}

function moved({ code, message }: SamovarError, place: Place): SamovarError {
  return invalid(withoutSecrets(message), place, code);
}

function offsetOf({ line, column }: Place, text: string): number {
  return text.split("\n", line - 1).reduce((offset, earlier) => offset + earlier.length + 1, column - 1);
}
