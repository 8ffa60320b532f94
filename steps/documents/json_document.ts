import { JSONPathEnvironment, type JSONValue } from "json-p3";
import { messageOf } from "../../engine/errors.ts";
import { badDocument, MAX_DOCUMENT_DEPTH, tooDeep } from "./document_step.ts";

type Holder = Record<string | number, unknown>;

/** A place in a document, which may hold nothing. */
export type Match = readonly [holder: Holder, key: string | number];

/** JavaScript lists keys that are numbers first, so they get a mark that keeps them where they were written. */
const MARK = "\ufdd0";
const LAST_NAME = /^(.*?)(?:(\.\.?)([\p{L}_][\p{L}\p{N}_]*)|(\.\.)?\['([^'\\]*)'\])$/su;
const environment = new JSONPathEnvironment({ maxRecursionDepth: MAX_DOCUMENT_DEPTH + 2 });
/** The numbers that JavaScript would print otherwise. */
const spellings = new WeakMap<Holder, Map<string, string>>();

/** The document's root, as a match. */
export function parseDocument(text: string): Match {
  let depth = 0;
  for (let at = 0, inString = false; at < text.length; at++) {
    const mark = text[at];
    if (mark === '"') inString = !inString;
    else if (inString) at += Number(mark === "\\");
    else if (mark === "]" || mark === "}") depth--;
    else if ((mark === "[" || mark === "{") && ++depth > MAX_DOCUMENT_DEPTH) throw tooDeep();
  }
  function noting(this: Holder, key: string, value: unknown, { source = "" }: { source?: string } = {}): unknown {
    if (typeof value === "number" && source !== String(value)) {
      spellings.set(this, (spellings.get(this) ?? new Map()).set(key, source));
    }
    return value;
  }
  try {
    return [{ root: JSON.parse(text.replace(/([{,]\s*")(\d+"\s*:)/g, `$1${MARK}$2`), noting) }, "root"];
  } catch (error) {
    throw badDocument(`The text is not JSON: ${messageOf(error)}`);
  }
}

/** With `keepsGaps`, an object that lacks the path's last name is a match too. Throws if the path is not one. */
export function compilePath(written: string, keepsGaps: boolean): (root: Match) => Match[] {
  const path = written.replace(/\[(['"])(\d+\1\])/g, `[$1${MARK}$2`), whole = matcher(path);
  const [, above, dots, dotted, deep, bracketed] = keepsGaps && LAST_NAME.exec(path) || [];
  if (above === undefined) return whole;
  const parents = matcher(above), isDeep = (dots ?? deep) === "..";
  return (root) => {
    const values = parents(root).map(valueOf);
    return (isDeep ? values.flatMap(withDescendants) : values).filter(isObject).map((
      each,
    ) => [each, dotted ?? bracketed]);
  };
}

function matcher(path: string): (root: Match) => Match[] {
  const query = environment.compile(path);
  return (root) =>
    Array.from(
      query.lazyQuery(valueOf(root) as JSONValue),
      ({ location }) => location.reduce((match: Match, key): Match => [valueOf(match) as Holder, key], root),
    );
}

function valueOf([holder, key]: Match): unknown {
  return Object.hasOwn(holder, key) ? holder[key] : null;
}

function isObject(value: unknown): value is Holder {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function withDescendants(value: unknown): unknown[] {
  return typeof value === "object" && value !== null ? [value, ...Object.values(value).flatMap(withDescendants)] : [];
}

/** A string's own text, unless `asJson`. Anything else is JSON, with each number as it was written. */
export function textOf(match: Match, asJson: boolean): string | null {
  const value = valueOf(match);
  return value === null ? null : typeof value === "string" && !asJson ? value : jsonOf(match);
}

function jsonOf(match: Match): string {
  const value = valueOf(match);
  if (typeof value === "number") return spellings.get(match[0])?.get(String(match[1])) ?? String(value);
  if (Array.isArray(value)) return `[${value.map((_, i) => jsonOf([value as unknown as Holder, i]))}]`;
  if (!isObject(value)) return JSON.stringify(value);
  return `{${Object.keys(value).map((key) => `${JSON.stringify(key.replace(MARK, ""))}:${jsonOf([value, key])}`)}}`;
}
