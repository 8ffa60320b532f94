import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { quoted, SamovarError } from "../errors.ts";
import type { Type, Value } from "../types.ts";
import { converter } from "../values/convert.ts";
import { parseBase64, parseBinary, parseEscaped } from "../values/scalar_text.ts";
import { type FunctionFamily, type Overload, plain } from "./declaration.ts";
import { countCharacters } from "./text.ts";
import { appended, checkLength, growing } from "./text_size.ts";

type Text = string | null;

/** An overload that takes `leading` strings, then any values, and gets them all as text. */
function ofTexts(leading: readonly Type[], build: (texts: Text[]) => Text): Overload {
  return growing({
    parameters: [...leading, "any"],
    variadic: true,
    returns: "string",
    acceptsNull: true,
    givesNull: true,
    code(operands, use, types): string {
      const writers = types.map((type) =>
        type === "boolean" ? (value: Value) => value ? "t" : "f" : converter(type, "string")
      );
      const texts = operands.map((value, i) => `${value} === null ? null : ${use(writers[i])}(${value})`);
      return `${use(build)}([${texts.join(", ")}])`;
    },
  });
}

function joined(separator: string, texts: Text[]): string {
  const present = texts.filter((text) => text !== null);
  checkLength(present.reduce((length, text) => length + text.length + separator.length, -separator.length));
  return present.join(separator);
}

function format([template, ...values]: Text[]): Text {
  if (template === null) return null;
  let next = 0, result = "";
  for (const [token, position, minus, width, kind] of template.matchAll(/[^%]+|%%|%(?:(\d+)\$)?(-?)(\d*)(.?)/gs)) {
    if (kind === undefined) {
      result = appended(result, token === "%%" ? "%" : token);
      continue;
    }
    if (position) next = Number(position) - 1;
    const text = formatted(kind, values[next++], token);
    checkLength(Number(width));
    const fill = " ".repeat(Math.max(0, Number(width) - countCharacters(text)));
    result = appended(result, minus ? text + fill : fill + text);
  }
  return result;
}

function formatted(kind: string, value: Text | undefined, token: string): string {
  if (value === undefined) throw new SamovarError("invalid_value", `format has no value for ${quoted(token)}`);
  if (kind === "s") return value ?? "";
  if (kind === "L") {
    if (value === null) return "NULL";
    return `${value.includes("\\") ? "E" : ""}'${value.replace(/['\\]/g, "$&$&")}'`;
  }
  if (kind === "I" && value !== null) return `"${value.replaceAll('"', '""')}"`;
  throw new SamovarError("invalid_value", `format cannot write ${quoted(token)}; use %s, %L, or %I for a name`);
}

const ENCODINGS = new Map<string, { encode(bytes: Uint8Array): string; decode(text: string): Uint8Array }>([
  ["hex", { encode: (bytes) => bytes.toHex(), decode: (text) => parseBinary(`\\x${text.replace(/\s/g, "")}`) }],
  ["base64", { encode: (bytes) => bytes.toBase64().replace(/[^=]{76}/g, "$&\n"), decode: parseBase64 }],
  ["escape", {
    encode: (bytes) =>
      Buffer.from(bytes).toString("latin1").replace(
        /[\0\\\x80-\xff]/g,
        (byte) => byte === "\\" ? "\\\\" : `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`,
      ),
    decode: parseEscaped,
  }],
]);

function encodingNamed(name: string): NonNullable<ReturnType<typeof ENCODINGS.get>> {
  const encoding = ENCODINGS.get(name.toLowerCase());
  if (encoding) return encoding;
  throw new SamovarError("invalid_value", `unknown encoding ${quoted(name)}; use hex, base64 or escape`);
}

function md5(value: string | Uint8Array): string {
  return createHash("md5").update(value).digest("hex");
}

export const TEXT_BUILDING: FunctionFamily = {
  concat: {
    description: "Joins values as text, leaving out NULLs.",
    overloads: [ofTexts([], (texts) => joined("", texts))],
  },
  concat_ws: {
    description: "As `concat`, with the first operand between the others.",
    overloads: [ofTexts(["string"], ([separator, ...texts]) => separator === null ? null : joined(separator, texts))],
  },
  format: {
    description:
      "Fills a template: `%s` is a value, `%L` a quoted literal, `%I` a name, always in quotes, `%2$s` the second value, and `%-10s` has a width.",
    overloads: [ofTexts(["string"], format)],
  },
  md5: {
    description: "The MD5 hash in hexadecimal.",
    overloads: [plain(["string"], "string", md5), plain(["binary"], "string", md5)],
  },
  encode: {
    description: "Bytes as `hex`, `base64` or `escape` text.",
    overloads: [growing(plain(["binary", "string"], "string", (bytes, name) => encodingNamed(name).encode(bytes)))],
  },
  decode: {
    description: "The bytes that `hex`, `base64` or `escape` text stands for.",
    overloads: [plain(["string", "string"], "binary", (text, name) => encodingNamed(name).decode(text))],
  },
};
