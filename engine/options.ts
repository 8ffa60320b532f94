import * as z from "zod";
import type { Locate, OptionPath } from "./definition.ts";
import { quoted, SamovarError } from "./errors.ts";
import { complaintsOf, issuePaths, markIssue } from "./option_issues.ts";
import { DefinitionProblems, problemsOf } from "./problems.ts";
import { isRecord, mapScalars, optionAt, Spelled, spellingOf } from "./raw_options.ts";
import { type Escape, expandVariables, type Variables, withBraces } from "./variables.ts";

type RawOptions = Readonly<Record<string, unknown>>;

export interface Expansion {
  readonly sqlOptions?: readonly string[];
  escapeOf?(option: string, variable: string): Escape | undefined;
}

/**
 * Expands the variables in options, but for those named in `sqlOptions`, and validates the result. Without `variable`
 * nothing is expanded. A number or boolean serves as its text, and an expanded text as the number or boolean that it
 * spells, wherever the schema wants that.
 * @throws DefinitionProblems, each placed at its option.
 */
export function checkOptions<Options>(
  schema: z.ZodType<Options>,
  options: RawOptions,
  locate: Locate,
  variable?: Variables,
  { sqlOptions = [], escapeOf }: Expansion = {},
): Options {
  const problems: SamovarError[] = [];
  const expanded = new Set<string>();
  const unexpandable = new Set<string>();
  const input = mapScalars(options, (raw, path) => {
    if (raw instanceof Spelled) return raw.value;
    if (!variable || typeof raw !== "string") return raw;
    try {
      const isSql = [String(path[0]), `${path[0]}.${path[1]}`].some((key) => sqlOptions.includes(key)),
        scalar = withBraces(raw, variable, isSql);
      if (isSql || !scalar.includes("${")) return scalar;
      expanded.add(JSON.stringify(path));
      return expandVariables(scalar, variable, (name) => escapeOf?.(String(path[0]), name));
    } catch (error) {
      unexpandable.add(JSON.stringify(path));
      problems.push(
        ...problemsOf(error).map(({ code, message }) => new SamovarError(code, message, { place: locate(path) })),
      );
      return raw;
    }
  });

  const respelled = new Set<string>();
  const respell = (path: OptionPath): boolean => {
    const id = JSON.stringify(path);
    if (respelled.has(id)) return false;
    const other = expanded.has(id) ? spelledBy(String(optionAt(input, path))) : spellingOf(optionAt(options, path));
    if (other === undefined) return false;
    respelled.add(id);
    return Reflect.set(optionAt(input, path.slice(0, -1)) as object, path.at(-1)!, other);
  };
  const parse = (): z.ZodSafeParseResult<Options> => schema.safeParse(input, { error: markIssue });
  const faultsOf = (result: z.ZodSafeParseResult<Options>): ReturnType<typeof complaintsOf> =>
    complaintsOf(result.error?.issues ?? [], input);

  let result = parse();
  // A number that is wrong both as a number and as text is better described as a number.
  const asWritten = new Map(faultsOf(result).map((fault) => [JSON.stringify(fault.path), fault.message]));
  while (result.error && issuePaths(result.error.issues).filter(respell).length > 0) result = parse();

  for (const { path, key, message } of faultsOf(result)) {
    const id = JSON.stringify(path);
    if (unexpandable.has(id) && !key) continue;
    const first = asWritten.get(id);
    const worded = respelled.has(id) && !expanded.has(id) && first && !/must be text/.test(first) ? first : message;
    const shown = variable && !key ? withoutExpansions(worded, optionAt(options, path), variable) : worded;
    problems.push(new SamovarError("invalid_definition", shown, { place: locate(path, { key }) }));
  }
  if (problems.length > 0 || !result.success) throw new DefinitionProblems(problems);
  return result.data;
}

function spelledBy(text: string): number | boolean | undefined {
  if (text === "true" || text === "false") return text === "true";
  return /^[-+]?\d+(\.\d+)?$/.test(text) ? Number(text) : undefined;
}

/** The message without anything that the variables in these raw options expand to. */
export function withoutExpansions(message: string, raw: unknown, variable: Variables): string {
  const values: string[] = [];
  const noting: Variables = (name) => {
    const value = variable(name);
    if (value) values.push(value);
    return value;
  };
  mapScalars(raw, (scalar) => {
    try {
      const text = typeof scalar === "string" ? withBraces(scalar, variable) : "";
      if (text.includes("${")) values.push(expandVariables(text, noting));
    } catch {
      // What cannot be expanded has no value to hide.
    }
  });
  return values.sort((a, b) => b.length - a.length).reduce(concealed, message);
}

export const HIDDEN = "(value not shown)";

/** The message without a value that may be a secret. */
export function concealed(message: string, value: string): string {
  const unquoted = message.replaceAll(quoted(value), HIDDEN);
  // Anything shorter would also match parts of the message's own words.
  return value.length > 5 ? unquoted.replaceAll(value, HIDDEN) : unquoted;
}

/** Finds the options below `base`. */
export function locateBelow(locate: Locate, base: OptionPath): Locate {
  return (path = [], part) => locate([...base, ...path], part);
}

/** An option that maps the user's names to values. A `Map` keeps their written order, and any name is safe in it. */
export function namedValues<Value>(value: z.ZodType<Value>): z.ZodType<Map<string, Value>> {
  return z.preprocess((raw) => isRecord(raw) ? new Map(Object.entries(raw)) : raw, z.map(z.string().min(1), value));
}
