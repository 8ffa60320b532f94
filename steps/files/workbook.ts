import { open as openFile } from "node:fs/promises";
import { posix } from "node:path";
import { promisify } from "node:util";
import { Parser } from "saxen";
// @ts-types="@types/yauzl"
import yauzl from "yauzl";
import { messageOf, SamovarError } from "../../engine/errors.ts";
import { pause } from "../../engine/pacer.ts";
import { fileFault, type NamedFile, worded } from "./file.ts";
import { CONTENT_PART, openDocument } from "./open_document.ts";

const MEGABYTE = 1024 * 1024;
const MAX_PARTS = 10_000;
/** A sheet is streamed. Every other part is held in memory. */
const MAX_SHEET_BYTES = 2048 * MEGABYTE, MAX_HELD_BYTES = 256 * MEGABYTE;
/** Real sheets unpack to between 5 and 50 times their packed size. */
const MAX_EXPANSION = 200;
const MAX_BYTES_WITHOUT_TAG = 4 * MEGABYTE;
/** An .xls file is held whole. */
const MAX_BINARY_BYTES = 64 * MEGABYTE, BINARY_SIGNATURE = "d0cf11e0";
const PIECE_LENGTH = 8192;

type Attributes = Readonly<Record<string, string | undefined>>;

/** Names come without their namespace prefix. */
export interface XmlHandler {
  open(name: string, attributes: () => Attributes): void;
  close?(name: string): void;
  text?(text: string): void;
}

export interface Sheet {
  readonly name: string;
  readonly part: string;
  readonly hidden: boolean;
}

/** How a number format shows its number. */
export type Showing = "number" | "date" | "time";

/** An open workbook of any format. */
export interface Book extends Disposable {
  readonly file: NamedFile;
  readonly sheets: readonly Sheet[];
  readonly strings: readonly string[];
  /** By style. */
  readonly showings: readonly Showing[];
  readonly startsIn1904: boolean;
  /** Tells the handler of a sheet's tags, and gives a turn after each small piece of it. */
  stream(part: string, handler: XmlHandler): AsyncGenerator<void>;
}

export async function openWorkbook(file: NamedFile, signal?: AbortSignal): Promise<Book> {
  const fail = (error: unknown): Promise<never> => Promise.reject(worded(error, "read", file));
  await using handle = await openFile(file.path).catch(fail);
  const { buffer } = await handle.read(new Uint8Array(4), 0, 4).catch(fail);
  if (buffer.toHex() !== BINARY_SIGNATURE) return await Workbook.open(file, signal);
  if ((await handle.stat()).size > MAX_BINARY_BYTES) {
    throw fileFault(
      file,
      `it is over ${MAX_BINARY_BYTES / MEGABYTE} MB; save it as .xlsx`,
      undefined,
      "limit_exceeded",
    );
  }
  return await (await import("./binary_workbook.ts")).BinaryWorkbook.open(file, signal);
}

/** An open .xlsx file, or the parts of an .ods one. */
class Workbook implements Book {
  readonly sheets: Sheet[] = [];
  readonly strings: string[] = [];
  readonly showings: Showing[] = [];
  startsIn1904 = false;
  readonly #parts = new Map<string, yauzl.Entry>();

  private constructor(readonly file: NamedFile, readonly zip: yauzl.ZipFile, readonly signal?: AbortSignal) {}

  static async open(file: NamedFile, signal?: AbortSignal): Promise<Book> {
    const open = promisify<string, yauzl.Options, yauzl.ZipFile>(yauzl.open);
    const zip = await open(file.path, { lazyEntries: true, autoClose: false }).catch((error) => {
      const known = worded(error, "read", file);
      throw known instanceof SamovarError ? known : notWorkbook(file);
    });
    const workbook = new Workbook(file, zip, signal);
    try {
      await workbook.#listParts();
      if (workbook.#parts.has(CONTENT_PART)) {
        const document = await openDocument(file, workbook);
        if (document.sheets.length === 0) throw notWorkbook(file);
        return document;
      }
      await workbook.#load();
      return workbook;
    } catch (error) {
      zip.close();
      throw error;
    }
  }

  [Symbol.dispose](): void {
    this.zip.close();
  }

  /** Parses a part, and gives a turn after each small piece of it. */
  async *stream(part: string, handler: XmlHandler, maxBytes: number = MAX_SHEET_BYTES): AsyncGenerator<void> {
    const entry = this.#parts.get(part.toLowerCase());
    if (!entry) throw notWorkbook(this.file);
    // The unzipper stops at the size that an entry declares, so that size can be trusted.
    const limit = Math.min(maxBytes, MAX_EXPANSION * entry.compressedSize + 16 * MEGABYTE);
    if (entry.uncompressedSize > limit) {
      throw this.#tooLarge(`its part ${part} unpacks to more than ${Math.floor(limit / MEGABYTE)} MB`);
    }
    let withoutTag = 0;
    const parser = parserFor(handler, () => withoutTag = 0), decoder = new TextDecoder("utf-8", { fatal: true });
    try {
      for await (
        const bytes of await promisify(this.zip.openReadStream.bind(this.zip))(entry) as AsyncIterable<Uint8Array>
      ) {
        const text = decoder.decode(bytes, { stream: true });
        for (let at = 0; at < text.length; at += PIECE_LENGTH) {
          if ((withoutTag += PIECE_LENGTH) > MAX_BYTES_WITHOUT_TAG) {
            throw this.#tooLarge("one of its values is over 4 MB long");
          }
          parser.write(text.slice(at, at + PIECE_LENGTH));
          yield;
        }
        await pause();
        this.signal?.throwIfAborted();
      }
      parser.end();
    } catch (error) {
      throw error instanceof SamovarError || this.signal?.aborted ? error : this.#damaged(error);
    }
  }

  async #read(part: string, handler: XmlHandler): Promise<void> {
    for await (const _ of this.stream(part, handler, MAX_HELD_BYTES));
  }

  #listParts(): Promise<void> {
    if (this.zip.entryCount > MAX_PARTS) throw this.#tooLarge(`it has more than ${MAX_PARTS} parts`);
    return new Promise((resolve, reject) => {
      this.zip.on("end", resolve).on("error", (error) => reject(this.#damaged(error))).on("entry", (entry) => {
        this.#parts.set(entry.fileName.toLowerCase(), entry);
        this.zip.readEntry();
      }).readEntry();
    });
  }

  /** The parts that this one refers to, each with the last word of its type. */
  async #related(part: string): Promise<{ id?: string; type: string; part: string }[]> {
    const folder = posix.dirname(part), related: { id?: string; type: string; part: string }[] = [];
    await this.#read(posix.join(folder, "_rels", `${posix.basename(part)}.rels`), {
      open(name, attributes): void {
        if (name !== "Relationship") return;
        const { Id, Type = "", Target = "" } = attributes();
        related.push({ id: Id, type: posix.basename(Type), part: posix.resolve("/", folder, Target).slice(1) });
      },
    });
    return related;
  }

  async #load(): Promise<void> {
    const main = (await this.#related("")).find(({ type }) => type === "officeDocument")?.part;
    if (!main?.endsWith(".xml")) throw notWorkbook(this.file);
    const related = await this.#related(main);
    await this.#read(main, {
      open: (tag, attributes) => {
        if (tag === "workbookPr") this.startsIn1904 ||= /^(?:1|true)$/.test(attributes().date1904 ?? "");
        if (tag !== "sheet") return;
        const { name = "", id, state = "visible" } = attributes(), sheet = related.find((each) => each.id === id);
        if (sheet?.type === "worksheet") this.sheets.push({ name, part: sheet.part, hidden: state !== "visible" });
      },
    });
    if (this.sheets.length === 0) throw notWorkbook(this.file);
    for (const { type, part } of related) {
      if (type === "sharedStrings") await this.#read(part, stringsHandler(this.strings));
      if (type === "styles") await this.#read(part, stylesHandler(this.showings));
    }
  }

  #tooLarge(why: string): SamovarError {
    return fileFault(this.file, why, undefined, "limit_exceeded");
  }

  #damaged(error: unknown): SamovarError {
    return fileFault(this.file, `the workbook is damaged (${messageOf(error)})`);
  }
}

export function notWorkbook(file: NamedFile): SamovarError {
  const why =
    "it is not a whole .xlsx workbook, .ods, or .xls from Excel 97 on; save an .xlsb file, or one with a password, as plain " +
    ".xlsx, and read CSV with csv-input";
  return fileFault(file, why, undefined, "not_supported");
}

function parserFor(handler: XmlHandler, onTag: () => void): { write(text: string): void; end(): void } {
  type Decode = (text: string) => string;
  const local = (name: string): string => name.slice(name.indexOf(":") + 1);
  const parser = new Parser();
  parser.on("openTag", (name: string, attributes: () => Record<string, string>, decode: Decode) => {
    onTag();
    handler.open(local(name), () => {
      const plain: Record<string, string> = {};
      for (const [key, value] of Object.entries(attributes())) plain[local(key)] = decode(value);
      return plain;
    });
  });
  parser.on("closeTag", (name: string) => handler.close?.(local(name)));
  parser.on("text", (text: string, decode: Decode) => handler.text?.(decode(text)));
  parser.on("cdata", (text: string) => handler.text?.(text));
  return parser;
}

/** Gathers the text of a cell or a shared string, leaving out phonetic guides. */
export class TextGatherer {
  #text = "";
  #inText = false;
  #inGuide = false;

  /** Call with every tag that opens or closes. */
  tag(name: string, opens: boolean): void {
    if (name === "t" || name === "v") this.#inText = opens;
    else if (name === "rPh") this.#inGuide = opens;
  }

  add(text: string): void {
    if (this.#inText && !this.#inGuide) this.#text += text;
  }

  /** Characters that XML cannot hold are written like `_x000D_`. */
  take(): string {
    const text = this.#text;
    this.#text = "";
    return text.includes("_x")
      ? text.replace(/_x([\dA-F]{4})_/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)))
      : text;
  }
}

function stringsHandler(strings: string[]): XmlHandler {
  const gatherer = new TextGatherer();
  return {
    open: (name) => gatherer.tag(name, true),
    close: (name) => name === "si" ? void strings.push(gatherer.take()) : gatherer.tag(name, false),
    text: (text) => gatherer.add(text),
  };
}

function stylesHandler(showings: Showing[]): XmlHandler {
  const custom = new Map<string, Showing>();
  let section = "";
  return {
    open(name, attributes): void {
      if (["numFmts", "cellStyleXfs", "cellXfs", "dxfs"].includes(name)) section = name;
      else if (name === "numFmt" && section === "numFmts") {
        const { numFmtId = "", formatCode = "" } = attributes();
        custom.set(numFmtId, showingOf(formatCode));
      } else if (name === "xf" && section === "cellXfs") {
        const { numFmtId = "0" } = attributes();
        showings.push(custom.get(numFmtId) ?? builtInShowing(Number(numFmtId)));
      }
    },
  };
}

export function showingOf(formatCode: string): Showing {
  const letters = formatCode.slice(0, 255).replace(/"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|general|standard/gi, "");
  return /[yd]/i.test(letters) ? "date" : /[hs]/i.test(letters) ? "time" : /m/i.test(letters) ? "date" : "number";
}

export function builtInShowing(id: number): Showing {
  if ((id >= 18 && id <= 21) || id === 32 || id === 33 || (id >= 45 && id <= 47)) return "time";
  return (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ? "date" : "number";
}
