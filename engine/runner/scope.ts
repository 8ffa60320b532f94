import { basename, dirname } from "node:path";
import type { Locate, ParameterDefinition } from "../definition.ts";
import { didYouMean, type Place, quoted, SamovarError } from "../errors.ts";
import {
  DATA_FOLDER_VARIABLE,
  type Escape,
  expandVariables,
  type Variables,
  withBraces,
  withinLimit,
} from "../variables.ts";

export const SCOPES = ["current-job", "parent-job", "grandparent-job", "root-job", "process"] as const;
export type Scope = typeof SCOPES[number];

export const PARAMETER_SOURCES = ["parent", "project", "none"] as const;

/** `NAME?` stays as `${NAME}` if there is no such variable; `NAME:-TEXT` is the text if it has no value. */
const WITH_FALLBACK = /^(.+?)(?:\?|:-(.*))$/s;

/** A row's field, or a caller over the network. Text from a project's files or the command line has no origin. */
export type Origin = "data" | "caller";

/** A value that is never expanded again. One with an origin is escaped in paths and URLs, and bound in SQL. */
export interface Variable {
  readonly value: string | null;
  readonly origin?: Origin;
  /** What it was put together from, if some of that has an origin. */
  readonly parts?: readonly Variable[];
  /** It stands in for a value that only a run will have. */
  readonly pending?: boolean;
}

/** Plain text is taken as written by whoever runs the project. */
export type Given = string | null | Variable;

export interface ScopeOwner {
  readonly kind?: "transformation" | "job";
  readonly name: string;
  readonly file: string;
  readonly parameters: Readonly<Record<string, ParameterDefinition>>;
}

/** What a child is given besides its parameters. */
export interface Passing {
  /** They need not be declared. An empty one hides no other value. */
  readonly variables?: Readonly<Record<string, Given>>;
  /** Whose variables fill the parameters that are not given. By default, the parent's. */
  readonly parametersFrom?: typeof PARAMETER_SOURCES[number];
}

export interface ScopeOptions extends Passing {
  readonly parent?: VariableScope;
  /** Whether it starts with a copy of its parent's variables; by default it does. */
  readonly inherit?: boolean;
  readonly parameters?: Readonly<Record<string, Given>>;
  /** When only checking: whether a run will be given a variable that has no value now, which is then `pending`. */
  readonly expects?: (name: string) => boolean;
}

interface Entry extends Variable {
  readonly isParameter?: boolean;
}

const JOBS_UP: Readonly<Record<Scope, number>> = {
  "current-job": 0,
  "parent-job": 1,
  "grandparent-job": 2,
  "root-job": Infinity,
  "process": Infinity,
};

/** The variables of one run of a job or transformation. */
export class VariableScope {
  readonly parent?: VariableScope;
  /** A caller over the network had a hand in this run, and so perhaps in its rows. */
  readonly hasCaller: boolean;
  readonly #options: ScopeOptions;
  readonly #values: Map<string, Entry>;
  /** The defaults that apply. Each is expanded when first asked for, so one that cannot be breaks only what uses it. */
  readonly #defaults = new Map<string, string>();
  /** Shared by a run that has no parent and all below it, and by no other. */
  readonly #process: Map<string, Entry>;
  readonly #expanding: string[] = [];

  /** `project` gives `--var`, the project's variables and the environment. */
  constructor(readonly owner: ScopeOwner, readonly project: Variables, options: ScopeOptions = {}) {
    const { parent, inherit = true, parameters = {}, variables = {}, parametersFrom = "parent" } = this.#options =
      options;
    const above = inherit ? parent : undefined;
    this.parent = parent;
    this.#process = parent ? parent.#process : new Map();
    this.#values = new Map(above && above.#handedDown());
    let hasCaller = parent?.hasCaller ?? false;
    for (const [name, given] of Object.entries(variables)) {
      const passed = variableOf(given), isKnown = this.#values.has(name) || this.#process.has(name) || !!project(name);
      if (passed.value || passed.pending || !isKnown) this.#values.set(name, passed);
      hasCaller ||= passed.origin === "caller";
    }
    for (const name of Object.keys(owner.parameters)) {
      const given = Object.hasOwn(parameters, name) ? parameters[name] : undefined;
      const found = given === undefined
        ? this.#filling(name, Object.hasOwn(variables, name) ? "project" : parametersFrom)
        : variableOf(given);
      // Only a plain null is a value; a variable that has none leaves the default.
      const chosen = found?.value === null && !found.pending && given !== null ? undefined : found;
      const fallback = owner.parameters[name].default;
      hasCaller ||= chosen?.origin === "caller";
      if (chosen || fallback === undefined) this.#values.set(name, { value: null, ...chosen, isParameter: true });
      else {
        this.#values.delete(name);
        this.#defaults.set(name, fallback);
      }
    }
    this.hasCaller = hasCaller;
  }

  /** A scope as this one was at first, for another run. */
  fresh(parent?: VariableScope): VariableScope {
    return new VariableScope(this.owner, this.project, { ...this.#options, parent });
  }

  /** `null` for a parameter without a value, `undefined` for an unknown name. */
  readonly get: Variables = (name) => this.find(name)?.value;

  find(name: string): Variable | undefined {
    const [, bare, text] = WITH_FALLBACK.exec(name) ?? [];
    if (bare !== undefined) {
      const found = this.find(bare), serves = text === undefined || found?.value || found?.pending;
      return found && serves ? found : { value: text ?? `\${${bare}}` };
    }
    const found = this.#values.get(name) ?? this.#default(name) ?? this.#process.get(name) ?? this.#below(name);
    return (found?.value ?? null) === null && this.#options.expects?.(name) ? { value: null, pending: true } : found;
  }

  /** Whether the name stands for a value and never for SQL. */
  isParameter(written: string): boolean {
    const name = WITH_FALLBACK.exec(written)?.[1] ?? written;
    const entry = this.#values.get(name) ?? this.#process.get(name);
    return this.#defaults.has(name) || !!entry?.isParameter || entry?.origin !== undefined;
  }

  /**
   * Expands text from a file, keeping track of where its parts came from. Just one variable without a value gives none.
   * @throws SamovarError naming an unknown variable.
   */
  expand(text: string): Variable {
    return expandTraced(text, (name) => this.find(name));
  }

  /** `escape` as it applies to this variable: not at all, unless some of its value has an origin. */
  escapeOf(name: string, escape: Escape | undefined): Escape | undefined {
    return escapeFor(this.find(name), escape);
  }

  /**
   * Sets a variable here, and in every run above up to the job that `scope` names.
   * @throws SamovarError if there is no such job.
   */
  set(name: string, value: Given, scope: Scope): void {
    if (/^(env:|Internal\.)/.test(name)) {
      throw new SamovarError("invalid_definition", `The variable ${quoted(name)} is built in, so it cannot be set`);
    }
    const entry = variableOf(value), reached: VariableScope[] = [this];
    withinLimit(name, entry.value ?? "");
    // For a transformation, the current job is the one that runs it.
    let jobs = scope === "current-job" && this.owner.kind !== "job" ? 1 : JOBS_UP[scope];
    for (let above = this.parent; above && jobs > 0; above = above.parent) {
      reached.push(above);
      if (above.owner.kind === "job") jobs--;
    }
    // The nearest job may be missing, so that a child can also run alone.
    if (scope === "grandparent-job" && jobs === 1) {
      const message = `Cannot set ${quoted(name)} in the grandparent job: the job above this run has no parent job`;
      throw new SamovarError("invalid_definition", message);
    }
    for (const each of reached) {
      each.#values.set(name, { ...entry, isParameter: Object.hasOwn(each.owner.parameters, name) });
      each.#defaults.delete(name);
    }
    if (scope === "process") this.#process.set(name, { ...entry, isParameter: false });
  }

  #filling(name: string, from: Passing["parametersFrom"]): Variable | undefined {
    if (from === "none") return undefined;
    const inherited = this.#values.get(name) ?? this.#process.get(name);
    if (from === "parent") return inherited;
    const found = inherited ?? this.#below(name);
    return found?.value || found?.pending ? found : undefined;
  }

  #handedDown(): ReadonlyMap<string, Entry> {
    for (const name of this.#defaults.keys()) {
      try {
        this.#default(name);
      } catch {
        // A child that uses it is told that it is unknown.
      }
    }
    return this.#values;
  }

  #default(name: string): Variable | undefined {
    const text = this.#defaults.get(name);
    if (text === undefined) return undefined;
    if (this.#expanding.includes(name)) {
      const shadowed = this.#below(name);
      if (shadowed) return shadowed;
      throw new SamovarError("invalid_definition", `The variable ${quoted(name)} is defined in terms of itself`);
    }
    this.#expanding.push(name);
    try {
      const expanded = this.expand(text);
      const entry = { ...expanded, value: withinLimit(name, expanded.value ?? ""), isParameter: true };
      this.#values.set(name, entry);
      this.#defaults.delete(name);
      return entry;
    } finally {
      this.#expanding.pop();
    }
  }

  #below(name: string): Variable | undefined {
    const value = name.startsWith("Internal.") ? this.#internal(name) : this.project(name);
    return value === undefined ? undefined : { value };
  }

  #internal(name: string): string | undefined {
    const { kind = "transformation", file } = this.owner;
    if (name === DATA_FOLDER_VARIABLE) return this.project(name) ?? undefined;
    if (name === "Internal.Entry.Current.Directory") return dirname(file);
    const prefix = kind === "job" ? "Internal.Job." : "Internal.Transformation.";
    if (name === `${prefix}Name`) return this.owner.name;
    if (name === `${prefix}Filename.Directory`) return dirname(file);
    if (name === `${prefix}Filename.Name`) return basename(file);
    return this.parent ? this.parent.#internal(name) : undefined;
  }
}

/** A problem for each of the given parameters that the file does not declare. */
export function undeclaredParameters(
  { name: owner, parameters, locate }: ScopeOwner & { readonly locate: Locate },
  given: object = {},
  placeOf: (name: string) => Place = () => locate(["parameters"], { key: true }),
): SamovarError[] {
  return Object.keys(given).filter((name) => !Object.hasOwn(parameters, name)).map((name) => {
    const message = `${quoted(owner)} has no parameter ${quoted(name)}${didYouMean(name, Object.keys(parameters))}`;
    return new SamovarError("undefined_parameter", message, { place: placeOf(name) });
  });
}

function variableOf(given: Given): Variable {
  return given === null || typeof given === "string" ? { value: given } : given;
}

/** {@link VariableScope.expand}, for any way to find variables. */
export function expandTraced(text: string, find: (name: string) => Variable | undefined): Variable {
  const parts: Variable[] = [];
  const get: Variables = (name) => find(name)?.value;
  let end = 0;
  const value = expandVariables(withBraces(text, get), get, (name) => (value, before) => {
    if (before.length > end) parts.push({ value: before.slice(end) });
    const found = find(name)!;
    parts.push(...found.parts ?? [found]);
    end = before.length + value.length;
    return value;
  });
  if (value.length > end) parts.push({ value: value.slice(end) });
  if (parts.length === 1) return { value: parts[0].value, origin: parts[0].origin, pending: parts[0].pending };
  const origin = (["caller", "data"] as const).find((origin) => parts.some((part) => part.origin === origin));
  return { value, origin, parts: origin && parts, pending: parts.some((part) => part.pending) };
}

/** A field's value that is all of an option, or the folder that it begins with, is what its author meant to go there. */
export function escapeFor(variable: Variable | undefined, escape: Escape | undefined): Escape | undefined {
  if (!escape || !variable?.origin) return undefined;
  const parts = variable.parts ?? [variable];
  return (_, before, after = "") =>
    parts.reduce((text, { value, origin }, i) => {
      const next = parts[i + 1]?.value ?? after;
      const leads = origin === "data" && before + text === "" && (next === "" || next[0] === "/");
      return text + (origin && !leads ? escape(value ?? "", before + text) : value ?? "");
    }, "");
}
