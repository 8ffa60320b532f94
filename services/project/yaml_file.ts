import {
  type Alias,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  type Scalar,
  visit,
  type YAMLError,
  type YAMLMap,
} from "yaml";
import type { Locate } from "../../engine/definition.ts";
import { type Place, quoted, SamovarError } from "../../engine/errors.ts";
import { isRecord, orderedRecord, Spelled } from "../../engine/raw_options.ts";

const MAX_DEPTH = 64;
/** How many values a file's aliases may stand for, all together. */
const MAX_ALIASED_VALUES = 100_000;
const MERGE_KEY = "<<";

const QUOTE_HINT = 'put quotes around a value that has ": ", " #" or, inside { } or [ ], a comma or ${…}';
/** The library's messages for other codes can quote the file, which may hold a secret. */
const SYNTAX_MESSAGES: Partial<Record<YAMLError["code"], string>> = {
  BAD_INDENT: "the indentation is wrong, or a { or [ is not closed",
  TAB_AS_INDENT: "indent with spaces, not tabs",
  MULTIPLE_DOCS: "a file can hold only one document",
  BAD_DQ_ESCAPE: 'this is no valid escape; inside "…" write a backslash as \\\\',
  TAG_RESOLVE_FAILED: 'tags are not supported; put quotes around a value that begins with "!"',
  RESOURCE_EXHAUSTION: `it is nested more than ${MAX_DEPTH} deep`,
  BLOCK_AS_IMPLICIT_KEY: `check the indentation, and ${QUOTE_HINT}`,
  MULTILINE_IMPLICIT_KEY: 'a key needs a ": " after it, on the same line',
  MISSING_CHAR: `a quote, comma, colon, dash or space is missing; ${QUOTE_HINT}`,
};

/**
 * A YAML file as raw options, and where each stands.
 * @throws SamovarError at the first fault.
 */
export function parseYaml(file: string, source: string): { value: unknown; locate: Locate } {
  const text = source.replace(/\r\n?/g, "\n");
  const lineCounter = new LineCounter();
  const placeAt = (offset: number): Place => {
    const { line, col } = lineCounter.linePos(offset);
    return { file, line: Math.max(line, 1), column: Math.max(col, 1) };
  };
  const faultAt = (node: unknown, message: string): SamovarError =>
    new SamovarError("invalid_definition", message, { place: placeAt(startOf(node)) });

  // Duplicate keys are found below, because the library's check takes quadratic time.
  const document = parseDocument(text, {
    lineCounter,
    intAsBigInt: true,
    prettyErrors: false,
    uniqueKeys: false,
    schema: "core",
    resolveKnownTags: false,
  });
  const error = document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
  if (error) {
    const message = `Invalid YAML: ${SYNTAX_MESSAGES[error.code] ?? `this is unexpected here; ${QUOTE_HINT}`}`;
    throw new SamovarError("syntax_error", message, { place: placeAt(error.pos[0]) });
  }

  const anchors = new Map<string, unknown>();
  const targets = new Map<Alias, unknown>();
  visit(document, {
    Node(_, node, ancestors) {
      if (ancestors.length > 2 * MAX_DEPTH) return visit.SKIP;
      if (isAlias(node)) targets.set(node, anchors.get(node.source));
      else if (node.anchor) anchors.set(node.anchor, node);
    },
  });

  let aliasedValues = 0;
  const valueOf = (node: unknown, depth: number, alias?: Alias): unknown => {
    if (depth > MAX_DEPTH) throw faultAt(node, `Values may be nested at most ${MAX_DEPTH} deep`);
    if (alias && ++aliasedValues > MAX_ALIASED_VALUES) {
      throw faultAt(alias, `The aliases in a file may stand for at most ${MAX_ALIASED_VALUES} values`);
    }
    if (isAlias(node)) {
      if (targets.get(node)) return valueOf(targets.get(node), depth, alias ?? node);
      throw faultAt(node, 'This alias has no anchor above it; put quotes around a value that begins with "*"');
    }
    if (isSeq(node)) return node.items.map((item) => valueOf(item, depth + 1, alias));
    if (isMap(node)) return recordOf(node, (item) => valueOf(item, depth + 1, alias), faultAt);
    return isScalar(node) ? scalarOf(node) : null;
  };

  const locate: Locate = (path = [], { key, offset } = {}) => {
    let node: unknown = document.contents;
    for (const [i, step] of path.entries()) {
      if (isAlias(node)) node = targets.get(node);
      const pair = isMap(node) ? node.items.find((pair) => keyOf(pair.key) === String(step)) : undefined;
      const next = pair
        ? (key && i === path.length - 1 ? pair.key : pair.value ?? pair.key)
        : isSeq(node) && node.items[Number(step)];
      if (!next) return placeAt(startOf(node));
      node = next;
    }
    return placeAt(offset !== undefined && isScalar(node) ? sourceOffset(text, node, offset) : startOf(node));
  };
  return { value: valueOf(document.contents, 0), locate };
}

function recordOf(
  map: YAMLMap,
  valueOf: (node: unknown) => unknown,
  faultAt: (node: unknown, message: string) => SamovarError,
): Record<string, unknown> {
  const entries = new Map<string, unknown>();
  const written = new Set<string>();
  for (const pair of map.items) {
    const key = keyOf(pair.key);
    if (key === undefined) throw faultAt(pair.key ?? map, `A key must be plain text; ${QUOTE_HINT}`);
    if (written.has(key)) throw faultAt(pair.key, `The key ${quoted(key)} is given twice`);
    written.add(key);
    const value = valueOf(pair.value);
    if (key !== MERGE_KEY) entries.set(key, value);
    else {
      for (const merged of [value].flat()) {
        if (!isRecord(merged)) throw faultAt(pair.key, `"${MERGE_KEY}" takes a map, or a list of maps`);
        for (const [name, item] of Object.entries(merged)) if (!entries.has(name)) entries.set(name, item);
      }
    }
  }
  return orderedRecord(entries);
}

function keyOf(node: unknown): string | undefined {
  return isScalar(node) ? node.source : undefined;
}

function scalarOf({ value: parsed, source }: Scalar): unknown {
  const value = typeof parsed === "bigint" && Number.isSafeInteger(Number(parsed)) ? Number(parsed) : parsed;
  const isText = typeof value !== "number" && typeof value !== "bigint" && typeof value !== "boolean";
  return isText || source === undefined || String(value) === source ? value : new Spelled(value, source);
}

function startOf(node: unknown): number {
  return isNode(node) ? node.range?.[0] ?? 0 : 0;
}

/** Where a character of a scalar's value stands in the file, past quotes, indentation and folded lines. */
function sourceOffset(text: string, scalar: Scalar, offset: number): number {
  const [start, end] = scalar.range ?? [0, 0];
  const value = String(scalar.value);
  const isBlock = scalar.type === "BLOCK_FOLDED" || scalar.type === "BLOCK_LITERAL";
  let at = isBlock ? text.indexOf("\n", start) : scalar.type === "PLAIN" ? start : start + 1;
  for (let i = 0; i <= offset && i < value.length; i++) {
    if (/\s/.test(value[i])) continue;
    const found = text.indexOf(value[i], at);
    if (found < 0 || found >= end) return start;
    if (i === offset) return found;
    at = found + 1;
  }
  return at;
}
