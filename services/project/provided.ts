import { dirname, resolve } from "node:path";
import type { EntryDefinition } from "../../engine/jobs/definition.ts";
import { isRecord, optionAt } from "../../engine/raw_options.ts";
import type { Definition } from "./definition_file.ts";

const RUNS_FILES = ["transformation", "job", "transformation-executor", "job-executor"];
const OWN_FOLDER = /^\$\{Internal\.(Entry\.Current|\w+\.Filename)\.Directory\}/;

interface Relatives {
  readonly definition: Definition;
  readonly parents: Set<Relatives>;
  readonly children: Set<Relatives>;
  /** The parameters that its parents pass. */
  readonly passed: string[];
  readonly sets: readonly string[];
  /** It sets whichever variables a file holds. */
  readonly setsAny: boolean;
  /** It runs once for each result row, whose fields are variables. */
  takesRows?: boolean;
}

/** By file: whether a run above or before it may give a variable. Read from the raw options, before any is checked. */
export function providedVariables(definitions: readonly Definition[]): (file: string, name: string) => boolean {
  const all = new Map(definitions.map((definition): [string, Relatives] => {
    const sets = partsOf(definition).flatMap(({ type, options }) =>
      type === "set-variables"
        ? keysOf(options.variables)
        : type === "script" && Array.isArray(options.sets)
        ? options.sets
        : []
    );
    const setsAny = partsOf(definition).some(({ type, options }) => type === "set-variables" && options.file);
    return [definition.file, { definition, parents: new Set(), children: new Set(), passed: [], sets, setsAny }];
  }));
  for (const parent of all.values()) {
    for (const { type, options, forEachRow } of partsOf(parent.definition)) {
      const written = RUNS_FILES.includes(type) ? options.file : optionAt(options, ["child", "file"]);
      if (typeof written !== "string") continue;
      const file = written.replace(OWN_FOLDER, ".");
      // A name with a variable in it could be that of any file.
      const named = /\$\{|%%/.test(file) ? all.values() : [all.get(resolve(dirname(parent.definition.file), file))];
      for (const child of named) {
        if (!child) continue;
        child.parents.add(parent);
        child.takesRows ||= forEachRow;
        child.passed.push(...keysOf(options.parameters), ...keysOf(options.variables));
        parent.children.add(child);
      }
    }
  }
  return (file, name) => {
    const own = all.get(file);
    if (!own) return false;
    const above = [...reached(own.parents, "parents")];
    if (name.startsWith("Internal.Job.")) return above.some(({ definition }) => definition.kind === "job");
    if (!name.startsWith("env:") && [own, ...above].some(({ takesRows }) => takesRows)) return true;
    const setters = reached(own.definition.kind === "job" ? [own, ...above] : above, "children");
    return [own, ...above].some(({ passed }) => passed.includes(name)) ||
      above.some(({ definition }) => Object.hasOwn(definition.parameters, name)) ||
      setters.values().some(({ sets, setsAny }) => sets.includes(name) || setsAny && !name.startsWith("env:"));
  };
}

function partsOf(definition: Definition): readonly Pick<EntryDefinition, "type" | "options" | "forEachRow">[] {
  return definition.kind === "job" ? definition.entries : definition.steps;
}

function keysOf(option: unknown): string[] {
  return isRecord(option) ? Object.keys(option) : [];
}

function reached(starts: Iterable<Relatives>, by: "parents" | "children"): Set<Relatives> {
  const found = new Set(starts);
  for (const each of found) for (const next of each[by]) found.add(next);
  return found;
}
