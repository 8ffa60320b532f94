import type { Document } from "mongodb";
import { messageOf, quoted, SamovarError } from "../../engine/errors.ts";
import { isRecord } from "../../engine/raw_options.ts";
import type { PrepareContext } from "../../engine/step.ts";
import type { Int64, Type } from "../../engine/types.ts";
import { converter } from "../../engine/values/convert.ts";
import type { Bson } from "./mongodb_values.ts";
import { MARK, MARKED } from "./scanner.ts";
import { markParameters } from "./template.ts";

/** Begins a string that stood outside quotes in JSON text. */
const BARE = MARK + MARK;
const JSON_STRING_OR_PARAMETER = /"(?:[^"\\]|\\.)*"|\0[^\0]*\0/g;

/** Below these keys, text is code, a name or a pattern. */
const NO_PARAMETERS =
  /^(\$(where|function|accumulator|code|jsonSchema|regularExpression|options|[gs]etField|unsetField|sort)|regex)$/;
/** Outside a query, these take a plain value, and not an expression. */
const PLAIN_VALUES = /^\$(limit|skip|sample|literal)$/;

/** Extended JSON's ways to give a value its type. */
const WRAPPERS: Record<string, Type> = {
  $date: "timestamp",
  $numberInt: "integer",
  $numberLong: "integer",
  $numberDouble: "number",
  $numberDecimal: "decimal",
  $oid: "string",
  $uuid: "string",
};

/** Where a filter parameter stands. */
export class FilterSlot {
  constructor(readonly parameter: string) {}
}

/** A filter or a pipeline, given as YAML or as JSON text, with its parameters as values. */
export function readDocument(option: unknown, isFilter: boolean, context: PrepareContext, bson: Bson): unknown {
  const isText = typeof option === "string";
  const marked = (text: string): string => isText ? text : markParameters(text, context);

  function visit(node: unknown, keys: readonly string[]): unknown {
    if (Array.isArray(node)) return node.map((item) => visit(item, keys));
    if (typeof node === "string") return fill(marked(node), keys);
    if (typeof node === "bigint") return bson.Long.fromBigInt(node);
    if (!isRecord(node)) return node;
    const entries = Object.entries(node).map(([written, value]): [string, unknown] => {
      const key = marked(written);
      if (key.includes(MARK)) throw invalid("A parameter is a value, so it cannot be a key or part of one");
      if (key === "$out" || key === "$merge") throw invalid(`This step only reads, so it cannot run ${key}`);
      return [key, visit(value, [...keys, key])];
    });
    const [key, value] = entries[0] ?? [""];
    const isWrapper = entries.length === 1 &&
      (Object.hasOwn(WRAPPERS, key) || /^\$(binary|timestamp|regularExpression)$/.test(key));
    return isWrapper ? unwrap(key, value, context.timeZone, bson) : Object.fromEntries(entries);
  }

  function fill(text: string, keys: readonly string[]): unknown {
    const isBare = text.startsWith(BARE), body = isBare ? text.slice(BARE.length) : text;
    const names = Array.from(body.matchAll(MARKED), ([, name]) => name), key = keys.at(-1) ?? "";
    if (names.length === 0) return text;
    const inQuery = keys.lastIndexOf("$match") > keys.lastIndexOf("$expr");
    if (names.some((name) => context.filterParameters.has(name))) {
      if (inQuery && /^\$(match|and|or)$/.test(key) && body === MARK + names[0] + MARK) return new FilterSlot(names[0]);
      throw invalid(`${quoted(names[0])} stands for a condition, so it must be a whole filter, or an item of $and`);
    }
    const refusing = keys.find((key) => NO_PARAMETERS.test(key) && (key[0] === "$" || !inQuery));
    if (refusing) throw invalid(`The parameter ${quoted(names[0])} is a value, so it cannot stand in ${refusing}`);
    const escape = key === "$regex" ? escapeRegex : String;
    const filled = body.replace(MARKED, (_, name) => escape(context.variable(name) ?? ""));
    const value = names.some((name) => context.variable(name) === null)
      ? null
      : isBare
      ? spelledBy(filled, bson)
      : filled;
    if (Object.hasOwn(WRAPPERS, key)) return value === null ? null : filled;
    if (/^\$(limit|skip)$/.test(key)) return spelledBy(filled, bson);
    // In an expression, text that starts with $ would be a field's path.
    return inQuery || keys.some((key) => PLAIN_VALUES.test(key)) ? value : { $literal: value };
  }

  return visit(isText ? parseText(markParameters(option, context)) : option, isFilter ? ["$match"] : []);
}

function parseText(text: string): unknown {
  const json = text.replace(
    JSON_STRING_OR_PARAMETER,
    (token) => (token[0] === '"' ? token : `"${BARE}${token}"`).replaceAll(MARK, "\\u0000"),
  );
  try {
    return JSON.parse(
      json,
      (_, value, { source = "" }: { source?: string } = {}) =>
        /^-?\d{16,19}$/.test(source) && BigInt.asIntN(64, BigInt(source)) === BigInt(source) ? BigInt(source) : value,
    );
  } catch {
    throw invalid(
      'This is not JSON: put keys and text in double quotes, as in {"region": "north"}, or write it as YAML',
    );
  }
}

function spelledBy(text: string, bson: Bson): unknown {
  if (text === "true" || text === "false") return text === "true";
  if (/^-?(0|[1-9]\d{0,18})$/.test(text) && bson.Long.fromString(text).toString() === text) {
    return bson.Long.fromString(text);
  }
  return /^-?(0|[1-9]\d*)\.\d+$/.test(text) ? Number(text) : text;
}

function unwrap(key: string, value: unknown, timeZone: string, bson: Bson): unknown {
  if (value === null) return null;
  try {
    if (!Object.hasOwn(WRAPPERS, key)) return bson.EJSON.deserialize({ [key]: value }, { relaxed: false });
    const isEpoch = key === "$date" && typeof value !== "string";
    if (isEpoch) return new Date(Number(String(value)));
    const known = converter("string", WRAPPERS[key])(String(value), timeZone);
    if (key === "$date") return new Date(Number(BigInt(known as Int64) / 1000n));
    return bson.EJSON.deserialize({ [key === "$numberInt" ? "$numberLong" : key]: String(known) }, { relaxed: false });
  } catch (error) {
    throw new SamovarError("invalid_value", `${key}: ${messageOf(error)}`);
  }
}

export function escapeRegex(text: string): string {
  return text.replace(/[^\w\P{ASCII}]/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`);
}

/** The document with a condition in each slot. */
export function fillSlots(node: unknown, condition: (parameter: string) => Document): unknown {
  if (node instanceof FilterSlot) return condition(node.parameter);
  if (Array.isArray(node)) return node.map((item) => fillSlots(item, condition));
  if (!isRecord(node)) return node;
  return Object.fromEntries(Object.entries(node).map(([key, value]) => [key, fillSlots(value, condition)]));
}

function invalid(message: string): SamovarError {
  return new SamovarError("invalid_definition", message);
}
