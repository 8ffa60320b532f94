import type { OptionPath } from "./definition.ts";

/** A number or boolean whose text would be lost in its value, such as `007` or `1.10`. */
export class Spelled {
  constructor(readonly value: number | bigint | boolean, readonly text: string) {}
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

/** An object whose keys keep this order, although JavaScript would move those that look like integers first. */
export function orderedRecord(entries: Iterable<readonly [string, unknown]>): Record<string, unknown> {
  const map = new Map(entries);
  const record = Object.fromEntries(map);
  const keys = [...map.keys()];
  return Object.keys(record).every((key, i) => key === keys[i]) ? record : new Proxy(record, { ownKeys: () => keys });
}

export function optionAt(options: unknown, path: OptionPath): unknown {
  let value = options;
  for (const key of path) {
    if (!(isRecord(value) || Array.isArray(value)) || !Object.hasOwn(value, key)) return undefined;
    value = Reflect.get(value, key);
  }
  return value;
}

/** The text of a number or boolean as it stands in its file; `undefined` for anything else. */
export function spellingOf(raw: unknown): string | undefined {
  if (raw instanceof Spelled) return raw.text;
  return typeof raw === "number" || typeof raw === "bigint" || typeof raw === "boolean" ? String(raw) : undefined;
}

/** A copy of the options with each scalar replaced. */
export function mapScalars(
  raw: unknown,
  replace: (scalar: unknown, path: OptionPath) => unknown,
  path: OptionPath = [],
): unknown {
  if (Array.isArray(raw)) return raw.map((item, i) => mapScalars(item, replace, [...path, i]));
  if (!isRecord(raw)) return replace(raw, path);
  return orderedRecord(Object.entries(raw).map(([key, item]) => [key, mapScalars(item, replace, [...path, key])]));
}
