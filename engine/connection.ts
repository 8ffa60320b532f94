import { dirname, resolve } from "node:path";
import type { ConnectionDefinition } from "./definition.ts";
import { didYouMean, type Place, quoted, SamovarError } from "./errors.ts";
import { checkOptions, concealed } from "./options.ts";
import { DefinitionProblems, problemsOf } from "./problems.ts";
import { isRecord, mapScalars } from "./raw_options.ts";
import type { Variable } from "./runner/scope.ts";
import type { Connection, ConnectionType } from "./step.ts";
import type { Variables } from "./variables.ts";

/**
 * The checked settings, with paths resolved against the file that holds them.
 * @throws SamovarError, which shows none of the settings.
 */
export function checkConnection(
  definition: ConnectionDefinition,
  types: readonly ConnectionType[],
  variables: Variables,
): Connection {
  const { type, options, file, locate } = definition;
  const known = types.find((candidate) => candidate.type === type);
  if (!known) {
    const names = types.map((candidate) => candidate.type);
    const hint = didYouMean(type, names) || `; the types are ${names.join(", ")}`;
    throw new SamovarError("invalid_definition", `Unknown connection type ${quoted(type)}${hint}`, {
      place: locate(["type"]),
    });
  }
  try {
    return { ...withPaths(checkOptions(known.options, options, locate, variables), dirname(file)), type };
  } catch (error) {
    const values: string[] = [];
    mapScalars(options, (scalar) => typeof scalar === "string" && !scalar.includes("${") && values.push(scalar));
    throw new DefinitionProblems(
      problemsOf(error).map(({ code, message, place }) =>
        new SamovarError(code, values.reduce(concealed, message), { place })
      ),
    );
  }
}

function withPaths(settings: Record<string, unknown>, folder: string): Record<string, unknown> {
  const { file, tls } = settings, beside = (path: unknown): string => resolve(folder, String(path));
  return {
    ...settings,
    ...file ? { file: beside(file) } : {},
    ...isRecord(tls) ? { tls: mapScalars(tls, beside) } : {},
  };
}

/** What a file can name: its own connections, and then the project's. */
export class Connections {
  constructor(
    private readonly own: ReadonlyMap<string, ConnectionDefinition> = new Map(),
    private readonly project: ReadonlyMap<string, () => Connection>,
    private readonly types: readonly ConnectionType[] = [],
  ) {}

  names(): string[] {
    return [...this.own.keys(), ...this.project.keys()];
  }

  /** @throws SamovarError if its settings are wrong. */
  get(name: string, find: (variable: string) => Variable | undefined): Connection | undefined {
    const own = this.own.get(name);
    if (!own || (this.#isForeign(own) && this.project.has(name))) return this.project.get(name)?.();
    return checkConnection(own, this.types, (variable) => {
      const found = find(variable);
      if (found?.origin !== "caller") return found?.value;
      // The password would go wherever the caller said.
      throw new SamovarError("invalid_value", `A query cannot set ${quoted(variable)}, since a connection uses it`);
    });
  }

  /** One for each of the file's own that is of a type that we lack, unless the project has one in its place. */
  refusals(): SamovarError[] {
    return [...this.own].filter(([name, own]) => this.#isForeign(own) && !this.project.has(name))
      .map(([name, own]) => this.#refusal(name, own));
  }

  #isForeign({ type }: ConnectionDefinition): boolean {
    return !this.types.some((known) => known.type === type);
  }

  #refusal(name: string, { type, locate }: ConnectionDefinition): SamovarError {
    // A type in capitals is Kettle's name for another database, not a slip.
    const slip = type === type.toUpperCase() ? "" : didYouMean(type, this.types.map((known) => known.type));
    const hint = slip || "; a connection of this name in samovar.yaml would take its place";
    const message = `The connection ${quoted(name)} is of type ${quoted(type)}, which is not supported${hint}`;
    return new ForeignConnection(message, locate(["type"]), type);
  }
}

/** A file's own connection is of a type that we lack. */
export class ForeignConnection extends SamovarError {
  constructor(message: string, place: Place, readonly type: string) {
    super("not_supported", message, { place });
  }
}
