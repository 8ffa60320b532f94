import { isMap, isScalar, isSeq, parseDocument } from "yaml";

/** As much of JSON Schema as the project's schema uses to say what may be written. */
export interface Schema {
  description?: string;
  type?: string | string[];
  const?: unknown;
  enum?: unknown[];
  enumDescriptions?: string[];
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
  allOf?: Schema[];
  if?: Schema;
  then?: Schema;
  else?: Schema;
}

export interface Suggestion {
  label: string;
  info?: string;
  isKey: boolean;
}

type Path = (string | number)[];

const CURSOR = "CURSOR_STANDS_HERE";

/** What may be written in place of the word between `before` and `after`. */
export function suggestionsAt(root: Schema, before: string, after: string): Suggestion[] {
  const isValue = /:[ \t]+$/.test(before), hasColon = isValue || after.startsWith(":");
  const document = parseDocument(`${before}${CURSOR}${hasColon ? "" : ": "}${after}`);
  const path = pathToCursor(document.contents);
  if (!path) return [];
  let value: unknown, schemas: Schema[];
  try {
    value = document.toJS();
  } catch {
    // An alias has lost its anchor.
    return [];
  }
  schemas = applying(root, value);
  for (const key of isValue ? path : path.slice(0, -1)) {
    value = Object(value)[key];
    schemas = schemas.flatMap((schema) => {
      const inner = typeof key === "number" ? schema.items : schema.properties?.[key] ?? schema.additionalProperties;
      return typeof inner === "object" ? applying(inner, value) : [];
    });
  }
  const all = schemas.flatMap((schema): Suggestion[] =>
    isValue
      ? (schema.enum ?? (schema.type === "boolean" ? [true, false] : []))
        .map((choice, i) => ({ label: String(choice), info: schema.enumDescriptions?.[i], isKey: false }))
      : Object.entries(schema.properties ?? {}).filter(([key]) => !Object.hasOwn(Object(value), key))
        .map(([label, { description }]) => ({ label, info: description, isKey: true }))
  );
  return [...new Map(all.map((suggestion) => [suggestion.label, suggestion])).values()];
}

function pathToCursor(node: unknown): Path | undefined {
  if (isScalar(node)) return node.value === CURSOR ? [] : undefined;
  const children: [string | number, unknown][] = isSeq(node)
    ? [...node.items.entries()]
    : isMap(node)
    ? node.items.map(({ key, value }) => [String(key), value])
    : [];
  for (const [key, child] of children) {
    const rest = key === CURSOR ? [] : pathToCursor(child);
    if (rest) return [key, ...rest];
  }
}

/** The schema, and those within it that may also describe this value. */
function applying(schema: Schema, value: unknown): Schema[] {
  const branch = schema.if && (holds(schema.if, value) ? schema.then : schema.else);
  const others = [...schema.anyOf ?? [], ...schema.allOf ?? [], ...branch ? [branch] : []];
  return [schema, ...others.flatMap((other) => applying(other, value))];
}

function holds(condition: Schema, value: unknown): boolean {
  if (condition.type === "null") return value === null;
  if ("const" in condition) return condition.const === value;
  const record = Object(value);
  return (condition.required ?? []).every((key) => Object.hasOwn(record, key)) &&
    Object.entries(condition.properties ?? {}).every(([key, inner]) => holds(inner, record[key]));
}
