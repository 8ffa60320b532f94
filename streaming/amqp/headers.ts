import { Buffer } from "node:buffer";
import { SamovarError } from "../../engine/errors.ts";
import { isRecord } from "../../engine/raw_options.ts";
import { isShortString } from "./settings.ts";

/** A frame has room for more nesting than the stack has. */
const MAX_HEADER_DEPTH = 100;
/** The library encodes headers in a buffer of 64 KB. */
const MAX_HEADER_BYTES = 60_000;
/** The most that a value takes besides its text and its name's. */
const VALUE_OVERHEAD = 10;

export function headersJson(headers: object | undefined): string | null {
  return headers && Object.keys(headers).length > 0 ? JSON.stringify(plain(headers, 0)) : null;
}

/** The library marks the types that JavaScript lacks with the key "!". */
function plain(value: unknown, depth: number): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (depth > MAX_HEADER_DEPTH) return "(nested too deeply)";
  if (Buffer.isBuffer(value)) return value.toString("base64");
  if (Array.isArray(value)) return value.map((item) => plain(item, depth + 1));
  const { "!": type, value: inner } = value as { "!"?: unknown; value?: unknown };
  if (depth > 0 && type === "timestamp") return inner;
  if (depth > 0 && type === "decimal") {
    const { digits, places } = inner as { digits: number; places: number };
    return Number(`${digits}e-${places}`);
  }
  const table = type === "table" ? inner ?? value : value;
  return Object.fromEntries(Object.entries(table).map(([name, item]) => [name, plain(item, depth + 1)]));
}

/** The reverse of {@link headersJson}. An integer too large for JavaScript is sent as text, to keep its digits. */
export function headersOf(json: string | null): Record<string, unknown> {
  if (json === null) return {};
  const wrong = (rule: string): SamovarError => new SamovarError("invalid_value", `The headers must ${rule}`);
  const exact = (_: string, value: unknown, { source = "" } = {}): unknown =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? source : value;
  let headers: unknown, bytes = 0;
  try {
    headers = JSON.parse(json, exact);
  } catch {
    throw wrong("be a JSON object");
  }
  if (!isRecord(headers)) throw wrong("be a JSON object");
  if ("CC" in headers || "BCC" in headers) throw wrong("not hold CC or BCC, by which the broker routes");
  const table = (record: object, depth: number): Record<string, unknown> =>
    Object.fromEntries(
      Object.entries(record).map(([name, value]) => {
        if (!isShortString(name)) throw wrong("have names of at most 255 bytes");
        bytes += Buffer.byteLength(name);
        return [name, typed(value, depth + 1)];
      }),
    );
  const typed = (value: unknown, depth: number): unknown => {
    bytes += VALUE_OVERHEAD + (typeof value === "string" ? Buffer.byteLength(value) : 0);
    if (bytes > MAX_HEADER_BYTES) throw wrong(`be under ${MAX_HEADER_BYTES} bytes`);
    if (depth > MAX_HEADER_DEPTH) throw wrong(`be nested at most ${MAX_HEADER_DEPTH} deep`);
    if (typeof value === "number" && !Number.isFinite(value)) throw wrong("hold only numbers that fit a double");
    if (Array.isArray(value)) return value.map((item) => typed(item, depth + 1));
    return isRecord(value) ? { "!": "table", value: table(value, depth) } : value;
  };
  return table(headers, 0);
}
