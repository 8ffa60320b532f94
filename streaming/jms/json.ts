import { Buffer } from "node:buffer";
import { quoted, SamovarError } from "../../engine/errors.ts";
import type { Property } from "./transport.ts";

/** Within what the brokers take: 1,000 headers in ActiveMQ, and one journal record in Artemis. */
const MAX_HEADERS = 900, MAX_HEADERS_BYTES = 32_768;

/** JSON of what a JMS message can hold. A long keeps every digit, bytes are base 64, and NaN and infinities are text. */
export function jsonOf(value: unknown): string {
  if (typeof value === "bigint") return String(value);
  if (typeof value === "number" && !Number.isFinite(value)) return `"${value}"`;
  if (value instanceof Uint8Array) return `"${Buffer.from(value).toString("base64")}"`;
  if (Array.isArray(value)) return `[${value.map(jsonOf).join(",")}]`;
  if (typeof value !== "object" || value === null || value instanceof Date) return JSON.stringify(value ?? null);
  return objectJson(Object.entries(value));
}

export function objectJson(entries: readonly (readonly [string, unknown])[]): string {
  return `{${entries.map(([name, value]) => `${JSON.stringify(name)}:${jsonOf(value)}`).join(",")}}`;
}

/** The properties in a JSON object's text. A whole number is a long, and a null is left out. */
export function propertiesOf(json: string | null): [string, Property][] {
  if (json === null) return [];
  if (Buffer.byteLength(json) > MAX_HEADERS_BYTES) throw invalid(`are over ${MAX_HEADERS_BYTES} bytes`);
  let parsed: unknown;
  try {
    parsed = JSON.parse(json, (_name, value, context?: { source?: string }) => {
      const whole = typeof value === "number" && /^-?\d+$/.test(context!.source!) ? BigInt(context!.source!) : null;
      return whole === null ? value : BigInt.asIntN(64, whole) === whole ? whole : String(whole);
    });
  } catch {
    throw invalid(`are not JSON: ${quoted(json)}`);
  }
  if (typeof parsed !== "object" || parsed === null || Array.isArray(parsed)) throw invalid("must be a JSON object");
  const entries = Object.entries(parsed).filter(([, value]) => value !== null);
  if (entries.length > MAX_HEADERS) throw invalid(`have over ${MAX_HEADERS} names`);
  for (const [name, value] of entries) {
    if (!name.trim()) throw invalid("have an empty name");
    if (typeof value === "object") throw invalid(`must give ${quoted(name)} as text, a number or a boolean`);
  }
  return entries;
}

function invalid(fault: string): SamovarError {
  return new SamovarError("invalid_value", `The headers ${fault}`);
}
