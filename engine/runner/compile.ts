import { basename, dirname, resolve } from "node:path";
import type { OptionPath, StepDefinition, TransformationDefinition } from "../definition.ts";
import { didYouMean, type ErrorCode, type Place, quoted, SamovarError } from "../errors.ts";
import { stampOf } from "../file_stamp.ts";
import { checkOptions, withoutExpansions } from "../options.ts";
import { DefinitionProblems, problemsOf } from "../problems.ts";
import { isRecord, optionAt } from "../raw_options.ts";
import { withoutSecrets } from "../secrets.ts";
import type {
  CompiledStep,
  CompiledTransformation,
  Connection,
  PrepareContext,
  ProjectQuery,
  StepInput,
  StepType,
} from "../step.ts";
import type { Field } from "../types.ts";
import { type Variables, variablesIn, withTemplates, withValues } from "../variables.ts";
import { orderSteps, type StepNode } from "./graph.ts";
import { checkOnStream, inputsOf } from "./inputs.ts";

export { DefinitionProblems };

/** What a transformation needs from its project. */
export interface Environment {
  readonly stepTypes: readonly StepType[];
  readonly timeZone: string;
  readonly variable: Variables;
  /** By name. Each throws if its settings are wrong. */
  readonly connections: ReadonlyMap<string, () => Connection>;
  /** Only checking: no step may look at its file or database. */
  readonly offline?: boolean;
  load(file: string): Promise<TransformationDefinition>;
  planQuery?(sql: string, variable: Variables, window?: unknown): Promise<ProjectQuery>;
}

export interface CompileOptions {
  /** A caller's values, which are never expanded. */
  readonly parameters?: Readonly<Record<string, string | null>>;
  /** Which of `parameters` came with a query, and not from whoever runs the project. */
  readonly untrusted?: ReadonlySet<string>;
  readonly parentFields?: readonly Field[];
}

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
  readonly #inputFiles = new Map<string, string>();
  readonly #variable: Variables;
  #nodes: readonly StepNode[] = [];
  #endless = false;

  constructor(
    readonly definition: TransformationDefinition,
    readonly environment: Environment,
    readonly options: CompileOptions,
    readonly parent?: Compilation,
  ) {
    const declared = Object.entries(definition.parameters);
    const defaults = declared.flatMap(([name, { default: value }]) => value === undefined ? [] : [[name, value]]);
    const unset = declared.flatMap(([name, { default: value }]) => value === undefined ? [[name, null]] : []);
    const inherited = withValues(Object.fromEntries(unset), parent ? parent.#variable : environment.variable);
    this.#variable = withTemplates(Object.fromEntries(defaults), inherited, options.parameters);
    this.#revisions.set(definition.file, definition.revision);
  }

  async compile(): Promise<CompiledTransformation> {
    const { definition, environment } = this;
    const problems = [...this.#undeclaredParameters(), ...this.#serviceProblems()];
    let unknown: FieldsUnknown | undefined;
    this.#nodes = orderSteps(definition.steps, environment.stepTypes, problems);
    for (const node of this.#nodes) {
      try {
        const step = await this.#compileStep(node);
        if (step) this.#steps.set(step.name, step);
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
    return {
      definition,
      steps: [...this.#steps.values()],
      timeZone: environment.timeZone,
      revisions: this.#revisions,
      inputFiles: this.#inputFiles,
      variable: this.#variable,
    };
  }

  #undeclaredParameters(): SamovarError[] {
    const { name: owner, parameters, locate } = this.definition;
    return Object.keys(this.options.parameters ?? {}).filter((name) => !Object.hasOwn(parameters, name)).map((name) => {
      const message = `${quoted(owner)} has no parameter ${quoted(name)}${didYouMean(name, Object.keys(parameters))}`;
      return new SamovarError("undefined_parameter", message, { place: locate(["parameters"], { key: true }) });
    });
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
    const options = checkOptions(type.options, definition.options, locate, this.#variable, {
      sqlOptions: type.sqlOptions,
      escapeOf: (option, variable) => this.#isUntrusted(variable) ? type.escapes?.[option] : undefined,
    });
    this.#endless ||= type.isEndless?.(options) ?? false;
    if (!hops?.every((hop) => this.#steps.has(hop.step))) return undefined;
    const from = hops.map(({ step, port, input }) => ({ step: this.#steps.get(step)!, port, input }));
    const inputs = inputsOf(definition, hops, this.#steps);
    const input = inputs[0]?.fields ?? [];
    const prepared = await type.prepare(options, this.#contextOf(definition, inputs));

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

  #contextOf({ name: stepName, options, locate }: StepDefinition, inputs: readonly StepInput[]): PrepareContext {
    const { environment } = this;
    const resolvePath = (path: string): string => resolve(dirname(this.definition.file), path);
    const conceal = (path: OptionPath, message: string): string =>
      withoutExpansions(message, optionAt(options, path), this.#variable);
    const problem = (path: OptionPath, message: string): SamovarError => invalid(conceal(path, message), locate(path));
    return {
      stepName,
      input: inputs[0]?.fields ?? [],
      inputs,
      hasReader: (port) =>
        this.#nodes.some(({ hops }) => hops?.some((hop) => hop.step === stepName && hop.port === port)),
      parentFields: this.options.parentFields,
      timeZone: environment.timeZone,
      variable: this.#variable,
      isParameter: (name) => this.#lineage().some(({ definition }) => Object.hasOwn(definition.parameters, name)),
      filterParameters: filterParametersOf(this.definition, stepName),
      discover: (look) => environment.offline ? Promise.reject(new FieldsUnknown()) : look(),
      planQuery: (sql, window) =>
        environment.planQuery?.(sql, this.#variable, window) ?? Promise.reject(new FieldsUnknown()),
      readsFile: (path) => void this.#inputFiles.set(path, stampOf(path)),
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
      connection(name, types, path) {
        const connection = environment.connections.get(name)?.();
        if (connection && types.includes(connection.type)) return connection;
        const hint = didYouMean(name, environment.connections.keys()) || "; connections are named in samovar.yaml";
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
        const child = await environment.load(absolute).catch((error) => {
          const missing = error instanceof SamovarError && error.code === "not_found";
          throw missing ? problem(path, `There is no file ${quoted(file)}; the path is relative to this file`) : error;
        });
        return await this.#compileChild(child, fields);
      },
    };
  }

  /** A child's parameter takes the value of a parameter of that name above it, so that its default serves it alone. */
  async #compileChild(
    child: TransformationDefinition,
    parentFields: readonly Field[],
  ): Promise<CompiledTransformation> {
    const handedDown = Object.keys(child.parameters)
      .filter((name) => this.#lineage().some(({ definition }) => Object.hasOwn(definition.parameters, name)))
      .map((name) => [name, this.#variable(name) ?? null])
      .filter(([, value]) => value !== null);
    const untrusted = new Set(Object.keys(child.parameters).filter((name) => this.#isUntrusted(name)));
    const options = { parameters: Object.fromEntries(handedDown), untrusted, parentFields };
    const compiled = await new Compilation(child, this.environment, options, this).compile();
    for (const [file, revision] of compiled.revisions) this.#revisions.set(file, revision);
    for (const [file, stamp] of compiled.inputFiles) this.#inputFiles.set(file, stamp);
    return compiled;
  }

  /** Whether a query's caller had a hand in the variable's value. */
  #isUntrusted(name: string, seen: ReadonlySet<string> = new Set()): boolean {
    const { parameters } = this.definition;
    if (!Object.hasOwn(parameters, name) || seen.has(name)) return !!this.parent && this.parent.#isUntrusted(name);
    if (Object.hasOwn(this.options.parameters ?? {}, name)) return this.options.untrusted?.has(name) ?? false;
    return variablesIn(parameters[name].default ?? "").some((other) =>
      this.#isUntrusted(other, new Set([...seen, name]))
    );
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

function invalid(message: string, place: Place, code: ErrorCode = "invalid_definition"): SamovarError {
  return new SamovarError(code, message, { place });
}

function moved({ code, message }: SamovarError, place: Place): SamovarError {
  return invalid(withoutSecrets(message), place, code);
}

function offsetOf({ line, column }: Place, text: string): number {
  return text.split("\n", line - 1).reduce((offset, earlier) => offset + earlier.length + 1, column - 1);
}
