import type * as Html from "character-entities-html4";
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { createRequire } from "node:module";
import { crc32 } from "node:zlib";
import { type FunctionFamily, oneOf, plain } from "./declaration.ts";
import { growing } from "./text_size.ts";

const XML = entitiesOf({ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" });
const MARKUPS = ["xml", "html"] as const;
const DIGESTS = ["md5", "sha1", "sha256", "sha384", "sha512"];
const ENCODINGS = ["LATIN1", "UTF16BE"];
const ADLER_MODULUS = 65_521;

type Entities = Record<"characters" | "names", Map<string, string>>;
let html: Entities | undefined;

function entitiesOf(characters: Record<string, string>): Entities {
  const entries = Object.entries(characters);
  return { characters: new Map(entries), names: new Map(entries.map(([name, character]) => [character, name])) };
}

function entitiesIn(markup: string): Entities {
  if (oneOf(MARKUPS, markup) === "xml") return XML;
  const load = (): typeof Html => createRequire(import.meta.url)("character-entities-html4");
  return html ??= entitiesOf(load().characterEntitiesHtml4);
}

function escaped(text: string, markup: string, asciiOnly: boolean): string {
  const { names } = entitiesIn(markup);
  return text.replace(/[&<>"'\u0080-\u{10ffff}]/gu, (character) => {
    const code = character.codePointAt(0)!, name = names.get(character);
    return name ? `&${name};` : asciiOnly && code > 127 ? `&#${code};` : character;
  });
}

function xmlEscaped(text: string, marks: RegExp): string {
  return text.replace(marks, (mark) => `&${XML.names.get(mark) ?? `#${mark.charCodeAt(0)}`};`);
}

function unescaped(text: string, markup: string): string {
  const entities = entitiesIn(markup).characters;
  return text.replace(/&(?:#(\d+|[xX][\da-fA-F]+)|(\w+));/g, (whole, digits?: string, name?: string) => {
    const code = Number(`0${digits}`);
    return name ? entities.get(name) ?? whole : code <= 0x10ffff ? String.fromCodePoint(code).toWellFormed() : whole;
  });
}

function adler32(bytes: Uint8Array): number {
  let low = 1, high = 0;
  for (const byte of bytes) high = (high + (low = (low + byte) % ADLER_MODULUS)) % ADLER_MODULUS;
  return high * 65_536 + low;
}

export const ESCAPING: FunctionFamily = {
  escape_markup: {
    description:
      "Text with the named entities of `xml` or `html` (version 4). With TRUE, all else beyond ASCII is numbered.",
    overloads: [
      plain(["string", "string"], "string", (text, markup) => escaped(text, markup, false)),
      plain(["string", "string", "boolean"], "string", escaped),
    ].map(growing),
  },
  unescape_markup: {
    description: "Undoes `escape_markup`. Unknown entities stay as they are.",
    overloads: [plain(["string", "string"], "string", unescaped)],
  },
  xml_text: {
    description: "Text with just the escapes that it needs between XML tags.",
    overloads: [growing(plain(["string"], "string", (text) => xmlEscaped(text, /[&<>\r]/g)))],
  },
  xml_attribute: {
    description: "Text with those that it needs between an attribute's double quotes, line ends included.",
    overloads: [growing(plain(["string"], "string", (text) => xmlEscaped(text, /[&<>"\t\n\r]/g)))],
  },
  json_quote: {
    description: "Text as a JSON string, with its quotes.",
    overloads: [growing(plain(["string"], "string", (text) => JSON.stringify(text)))],
  },
  form_encode: {
    description: "Text as the value in a URL's query, with `+` for a space.",
    overloads: [growing(plain(["string"], "string", (text) => String(new URLSearchParams([["", text]])).slice(1)))],
  },
  form_decode: {
    description: "Undoes `form_encode`.",
    overloads: [
      plain(["string"], "string", (text) => new URLSearchParams(`a=${text.replaceAll("&", "%26")}`).get("a")!),
    ],
  },
  text_to_bytes: {
    description:
      "The bytes of text in `LATIN1` or `UTF16BE`. Of a character beyond Latin-1, the first keeps the low byte.",
    overloads: [
      plain(["string", "string"], "binary", (text, encoding) =>
        new Uint8Array(
          oneOf(ENCODINGS, encoding) === "LATIN1" ? Buffer.from(text, "latin1") : Buffer.from(text, "utf16le").swap16(),
        )),
    ],
  },
  bytes_to_text: {
    description: "The text that bytes stand for in one of those encodings.",
    overloads: [
      plain(
        ["binary", "string"],
        "string",
        (bytes, encoding) =>
          oneOf(ENCODINGS, encoding) === "LATIN1"
            ? Buffer.from(bytes).toString("latin1")
            : new TextDecoder("utf-16be", { ignoreBOM: true }).decode(bytes),
      ),
    ],
  },
  digest: {
    description: "The hash by `md5`, `sha1`, `sha256`, `sha384` or `sha512`.",
    overloads: [
      plain(
        ["binary", "string"],
        "binary",
        (bytes, name) => new Uint8Array(createHash(oneOf(DIGESTS, name)).update(bytes).digest()),
      ),
    ],
  },
  byte_values: {
    description: "Each byte as a number from 0 to 255, with a separator between them.",
    overloads: [plain(["binary", "string"], "string", (bytes, separator) => bytes.join(separator))],
  },
  crc32: { description: "The CRC-32 checksum.", overloads: [plain(["binary"], "integer", (bytes) => crc32(bytes))] },
  adler32: { description: "The Adler-32 checksum.", overloads: [plain(["binary"], "integer", adler32)] },
};
