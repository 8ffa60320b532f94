import type * as z from "zod";
import type { OptionPath } from "./definition.ts";
import { didYouMean, quoted } from "./errors.ts";
import { optionAt } from "./raw_options.ts";

type Issue = z.core.$ZodIssue;

/** What is wrong with one option, in plain words. */
export interface Complaint {
  readonly path: OptionPath;
  /** The option's name is at fault, not its value. */
  readonly key?: boolean;
  readonly message: string;
}

const KINDS: Record<string, string> = {
  string: "text",
  number: "a number",
  bigint: "a whole number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  tuple: "a list",
  object: "a map",
  record: "a map",
  map: "a map",
  null: "null",
};

/** Marks the issues that zod words itself, and keeps the names that a strict object knows. */
const UNWORDED = "\0";
export const markIssue: z.core.$ZodErrorMap = (issue) => {
  const shape = (issue.inst as z.ZodObject | undefined)?.shape;
  return issue.code === "unrecognized_keys" ? [UNWORDED, ...Object.keys(shape ?? {})].join("\n") : UNWORDED;
};

/** The path of each issue, and of those inside it. */
export function issuePaths(issues: readonly Issue[], base: OptionPath = []): OptionPath[] {
  return issues.flatMap((issue) => {
    const path = [...base, ...issue.path] as OptionPath;
    return issue.code === "invalid_union" ? [path, ...issuePaths(issue.errors.flat(), path)] : [path];
  });
}

/** Words the issues of a parse that used {@link markIssue}. */
export function complaintsOf(issues: readonly Issue[], input: unknown, base: OptionPath = []): Complaint[] {
  return issues.flatMap((issue): Complaint[] => {
    const path = writtenPart([...base, ...issue.path] as OptionPath, input);
    const value = optionAt(input, path);
    if (issue.code === "unrecognized_keys") {
      const known = issue.message.split("\n").slice(1);
      return issue.keys.map((key) => ({
        path: [...path, key],
        key: true,
        message: unknownOption(key, path, known, value),
      }));
    }
    if (issue.code === "invalid_union") {
      const fitting = issue.errors.filter((branch) => !branch.some(isOfAnotherKind));
      if (fitting.length === 1) return complaintsOf(fitting[0], input, path);
    }
    const name = quoted(nameOf(path));
    if (value === undefined && issue.code !== "custom") return [{ path, message: `The option ${name} is missing` }];
    if (!issue.message.startsWith(UNWORDED)) {
      return [{ path, message: path.length > 0 ? `${name}: ${issue.message}` : issue.message }];
    }
    return [{
      path,
      message: `${path.length > 0 ? name : "This"} ${value === null ? "needs a value" : demand(issue, value)}`,
    }];
  });
}

/** A schema may widen a short form, so that an issue's path leads into what was written as one value. */
function writtenPart(path: OptionPath, input: unknown): OptionPath {
  const end = path.findIndex((_, i) => !["object", "undefined"].includes(typeof optionAt(input, path.slice(0, i))));
  return end < 0 ? path : path.slice(0, end);
}

function unknownOption(key: string, path: OptionPath, known: readonly string[], parent: unknown): string {
  const hint = didYouMean(key, known) ||
    (optionAt(parent, [key]) === null ? "; inside { }, put quotes around a value that has a comma" : "") ||
    (known.length > 0 ? `; the options are ${known.join(", ")}` : "");
  // A key that is no plain word is most likely the rest of a value, which may be a secret.
  return `Unknown option${/^[\w-]+$/.test(key) ? ` ${quoted(nameOf([...path, key]))}` : ""}${hint}`;
}

function isOfAnotherKind(issue: Issue): boolean {
  return issue.path.length === 0 &&
    (issue.code === "invalid_type" ||
      (issue.code === "invalid_union" && issue.errors.every((branch) => branch.some(isOfAnotherKind))));
}

function nameOf(path: OptionPath): string {
  return path.map((key, i) => typeof key === "number" ? `[${key}]` : i > 0 ? `.${key}` : key).join("");
}

function demand(issue: Issue, value: unknown): string {
  switch (issue.code) {
    case "invalid_type":
    case "invalid_value":
    case "invalid_union": {
      const allowed = [...new Set(allowedBy(issue))];
      if (allowed.length === 0) return "is not valid";
      const near = typeof value === "string" && issue.code === "invalid_value"
        ? `, not ${quoted(value)}${didYouMean(value, issue.values.map(String))}`
        : "";
      return `must be ${new Intl.ListFormat("en-GB", { type: "disjunction" }).format(allowed)}${near}`;
    }
    case "too_small":
      if (issue.origin in KINDS && !isNumeric(issue.origin)) {
        return issue.minimum === 1 ? "must not be empty" : `must have a length of at least ${issue.minimum}`;
      }
      return `must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}`;
    case "too_big":
      return isNumeric(issue.origin)
        ? `must be ${issue.inclusive ? "at most" : "less than"} ${issue.maximum}`
        : `must have a length of at most ${issue.maximum}`;
    case "invalid_format":
      return issue.format === "regex" ? "does not have the right form" : `must be a valid ${issue.format}`;
    default:
      return "is not valid";
  }
}

function isNumeric(origin: string): boolean {
  return origin === "number" || origin === "int" || origin === "bigint";
}

function allowedBy(issue: Issue): string[] {
  if (issue.code === "invalid_type") return [KINDS[issue.expected] ?? issue.expected];
  if (issue.code === "invalid_value") return issue.values.map(String);
  if (issue.code !== "invalid_union") return [];
  return issue.errors.flat().filter((inner) => inner.path.length === 0).flatMap(allowedBy);
}
