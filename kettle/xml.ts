import { Parser } from "saxen";
import { type Place, SamovarError } from "../engine/errors.ts";
import { Element } from "./element.ts";

const MAX_DEPTH = 100;
const MAX_ELEMENTS = 1_000_000;
const UNKNOWN_ENTITY = /&(?!(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[\da-fA-F]{1,6});)/;

/**
 * The root element of a document. Namespaces are not looked at, since Kettle writes prefixes that it never declares.
 * @throws SamovarError at the first fault. A DOCTYPE is one, so no entity is ever defined or fetched.
 */
export function parseXml(file: string, source: string): Element {
  const text = source.replace(/\r\n?/g, "\n");
  const top = new Element("", { file, line: 1, column: 1 }), open = [top];
  let offset = 0, line = 1, lineStart = 0, count = 0;

  // The library can tell a place too, but counts from the start each time.
  const placeOfNext = (markup: string): Place => {
    const at = Math.max(text.indexOf(markup, offset), offset);
    const moveTo = (end: number): void => {
      for (; offset < end; offset++) if (text[offset] === "\n") [line, lineStart] = [line + 1, offset + 1];
    };
    moveTo(at);
    const place = { file, line, column: at - lineStart + 1 };
    moveTo(at + markup.length);
    return place;
  };
  const fault = (message: string, place: Place): never => {
    throw new SamovarError("syntax_error", `Invalid XML: ${message}`, { place });
  };

  const parser = new Parser();
  parser.on("openTag", (tag: string, attributes: () => Record<string, string>, decode: (text: string) => string) => {
    const place = placeOfNext(`<${tag}`);
    if (open.length > MAX_DEPTH) fault(`elements may be nested at most ${MAX_DEPTH} deep`, place);
    if (++count > MAX_ELEMENTS) fault(`a file may have at most ${MAX_ELEMENTS} elements`, place);
    const values = Object.entries(attributes() || {}).map(([name, value]) => [name, decode(value)]);
    const element = new Element(tag, place, Object.fromEntries(values));
    open.at(-1)!.children.push(element);
    open.push(element);
  });
  parser.on("closeTag", () => void open.pop());
  parser.on("text", (raw: string) => {
    const element = open.at(-1)!;
    if (UNKNOWN_ENTITY.test(raw)) fault('an "&" must begin &amp; &lt; &gt; &quot; &apos; or a number', element.place);
    element.content += decodeEntities(raw);
  });
  parser.on("cdata", (raw: string) => {
    open.at(-1)!.content += raw;
    placeOfNext(`<![CDATA[${raw}`);
  });
  parser.on("comment", (raw: string) => void placeOfNext(`<!--${raw}`));
  parser.on("attention", () => fault("a DOCTYPE or entity declaration is not allowed", placeOfNext("<!")));
  parser.on("error", (error: Error, context: () => { line: number; column: number }) => {
    const { line, column } = context();
    fault(error.message, { file, line: line + 1, column: column + 1 });
  });
  parser.parse(text);
  return top.children[0] ?? fault("there is no element", top.place);
}

const ENTITIES: Readonly<Record<string, string>> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

/** The library's own cuts a character's number to 16 bits. */
function decodeEntities(raw: string): string {
  return raw.replace(
    /&(#?)(\w+);/g,
    (_, isNumber, name) => isNumber ? String.fromCodePoint(Math.min(Number(`0${name}`), 0x10ffff)) : ENTITIES[name],
  );
}
