import { Connections } from "../connection.ts";
import type { StepDefinition, TransformationDefinition } from "../definition.ts";
import { didYouMean, type ErrorCode, type Place, quoted, SamovarError } from "../errors.ts";
import { checkOptions } from "../options.ts";
import type { JobDefinition } from "../jobs/definition.ts";
import { DefinitionProblems, problemsOf } from "../problems.ts";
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
import { FieldsUnknown, prepareContext } from "./prepare_context.ts";
import { origins, Readings, type StepMemory } from "./readings.ts";
import { resultStepsOf } from "./result.ts";
import { escapeFor, undeclaredParameters, VariableScope } from "./scope.ts";

export { DefinitionProblems, FieldsUnknown };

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
    const { definition, environment, isStreamChild, options: { parentFields } } = this;
    return prepareContext(step, inputs, readings, {
      definition,
      environment,
      parentFields,
      isStreamChild,
      hasCaller: this.#variables.hasCaller,
      connections: this.#connections,
      lineage: this.#lineage().map(({ definition }) => definition.file),
      nodes: () => this.#nodes,
      compileChild: (child, fields) =>
        this.#compileChild(new Compilation(child, environment, { parentFields: fields }, this, true)),
      examine: (child, launch) => this.#examine(child, launch),
    });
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

function invalid(message: string, place: Place, code: ErrorCode = "invalid_definition"): SamovarError {
  return new SamovarError(code, message, { place });
}

function moved({ code, message }: SamovarError, place: Place): SamovarError {
  return invalid(withoutSecrets(message), place, code);
}
