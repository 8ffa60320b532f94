// The .xls files of Excel 97 to 2003, whose records Microsoft's [MS-XLS] describes.
import { Buffer } from "node:buffer";
import { readFile } from "node:fs/promises";
import CFB from "cfb";
import { SamovarError } from "../../engine/errors.ts";
import { pause } from "../../engine/pacer.ts";
import { fileFault, type NamedFile } from "./file.ts";
import {
  type Book,
  builtInShowing,
  notWorkbook,
  type Sheet,
  type Showing,
  showingOf,
  type XmlHandler,
} from "./workbook.ts";

const RECORD = {
  FORMULA: 0x06,
  END: 0x0a,
  DATE_1904: 0x22,
  PASSWORD: 0x2f,
  CONTINUE: 0x3c,
  SHEET: 0x85,
  MANY_PACKED: 0xbd,
  STYLE: 0xe0,
  STRINGS: 0xfc,
  SHARED_TEXT: 0xfd,
  NUMBER: 0x203,
  TEXT: 0x204,
  BOOLEAN: 0x205,
  FORMULA_TEXT: 0x207,
  PACKED: 0x27e,
  FORMAT: 0x41e,
  BEGIN: 0x809,
} as const;
const VERSION = 0x600;
const ERRORS: Readonly<Record<number, string>> = {
  0: "#NULL!",
  7: "#DIV/0!",
  15: "#VALUE!",
  23: "#REF!",
  29: "#NAME?",
  36: "#NUM!",
  42: "#N/A",
};

/** As an .xlsx file would have it. */
interface Cell {
  readonly row: number;
  readonly column: number;
  readonly style: number;
  readonly type: string;
  text: string;
}

export class BinaryWorkbook implements Book {
  readonly sheets: Sheet[] = [];
  readonly strings: string[] = [];
  readonly showings: Showing[] = [];
  startsIn1904 = false;

  private constructor(readonly file: NamedFile, readonly bytes: Buffer, readonly signal?: AbortSignal) {}

  static async open(file: NamedFile, signal?: AbortSignal): Promise<BinaryWorkbook> {
    try {
      const { content } = CFB.find(CFB.parse(await readFile(file.path)), "/Workbook")!;
      const workbook = new BinaryWorkbook(file, Buffer.from(content), signal);
      workbook.#load();
      if (workbook.sheets.length > 0) return workbook;
    } catch {
      // Whatever is wrong with it, the advice is the same.
    }
    throw notWorkbook(file);
  }

  [Symbol.dispose](): void {}

  async *stream(part: string, handler: XmlHandler): AsyncGenerator<void> {
    try {
      const rows = Map.groupBy(this.#cells(Number(part)), ({ row }) => row);
      for (const row of [...rows.keys()].sort((a, b) => a - b)) {
        handler.open("row", () => ({ r: String(row + 1) }));
        for (const { column, style, type, text } of rows.get(row)!) {
          handler.open("c", () => ({ r: lettersOf(column), t: type, s: String(style) }));
          handler.open("v", () => ({}));
          handler.text?.(text.replaceAll("_x", "_x005F_x"));
          for (const tag of ["v", "c"]) handler.close?.(tag);
        }
        handler.close?.("row");
        yield;
        await pause();
        this.signal?.throwIfAborted();
      }
    } catch (error) {
      throw error instanceof SamovarError || this.signal?.aborted
        ? error
        : fileFault(this.file, "the workbook is damaged");
    }
  }

  /** The records from a beginning to its end, without those of the charts within, each with its continuations. */
  *#records(at: number): Generator<[type: number, parts: Buffer[]]> {
    const { bytes } = this;
    if (bytes.readUInt16LE(at) !== RECORD.BEGIN || bytes.readUInt16LE(at + 4) !== VERSION) throw new RangeError();
    let depth = 0;
    do {
      const type = bytes.readUInt16LE(at), parts: Buffer[] = [];
      do parts.push(bytes.subarray(at + 4, at += 4 + bytes.readUInt16LE(at + 2))); while (
        type !== RECORD.END && bytes.readUInt16LE(at) === RECORD.CONTINUE
      );
      depth += Number(type === RECORD.BEGIN) - Number(type === RECORD.END);
      if (depth === 1) yield [type, parts];
    } while (depth > 0);
  }

  #load(): void {
    const custom = new Map<number, Showing>();
    for (const [type, parts] of this.#records(0)) {
      const [data] = parts;
      if (type === RECORD.PASSWORD) throw new RangeError();
      if (type === RECORD.DATE_1904) this.startsIn1904 = data[0] === 1;
      else if (type === RECORD.FORMAT) custom.set(data.readUInt16LE(), showingOf(new Texts(parts, 2).next()));
      else if (type === RECORD.STYLE) {
        this.showings.push(custom.get(data.readUInt16LE(2)) ?? builtInShowing(data.readUInt16LE(2)));
      } else if (type === RECORD.SHEET && data[5] === 0) {
        this.sheets.push({ name: new Texts(parts, 6).next(1), part: String(data.readUInt32LE()), hidden: data[4] > 0 });
      } else if (type === RECORD.STRINGS) {
        const texts = new Texts(parts, 8);
        for (let left = data.readUInt32LE(4); left > 0; left--) this.strings.push(texts.next());
      }
    }
  }

  #cells(start: number): Cell[] {
    const cells: Cell[] = [];
    for (const [record, parts] of this.#records(start)) {
      const [data] = parts;
      const add = (type: string, value: unknown, index = 0): void => {
        const [row, first, style] = [0, 2, 4 + 6 * index].map((at) => data.readUInt16LE(at));
        cells.push({ row, column: first + index, style, type, text: String(value) });
      };
      if (record === RECORD.SHARED_TEXT) add("s", data.readUInt32LE(6));
      else if (record === RECORD.TEXT) add("str", new Texts(parts, 6).next());
      else if (record === RECORD.NUMBER) add("n", data.readDoubleLE(6));
      else if (record === RECORD.BOOLEAN) add(data[7] ? "e" : "b", data[7] ? ERRORS[data[6]] : data[6]);
      else if (record === RECORD.FORMULA_TEXT) cells.at(-1)!.text = new Texts(parts, 0).next();
      else if (record === RECORD.PACKED || record === RECORD.MANY_PACKED) {
        for (let i = 0; 10 + 6 * i <= data.length; i++) add("n", unpacked(data.readInt32LE(6 + 6 * i)), i);
      } else if (record === RECORD.FORMULA) {
        if (data.readUInt16LE(12) !== 0xffff) add("n", data.readDoubleLE(6));
        else add(["str", "b", "e", "str"][data[6]], ["", data[8], ERRORS[data[8]], ""][data[6]]);
      }
    }
    return cells;
  }
}

/** Thirty bits of an integer or of a double, which may stand for hundredths. */
function unpacked(bits: number): number {
  const double = Buffer.alloc(8);
  double.writeInt32LE(bits & ~3, 4);
  return (bits & 2 ? bits >> 2 : double.readDoubleLE()) / (bits & 1 ? 100 : 1);
}

function lettersOf(column: number): string {
  return (column >= 26 ? lettersOf(Math.floor(column / 26) - 1) : "") + String.fromCharCode(0x41 + column % 26);
}

/** Reads texts from a record's parts. One that runs on into the next part says anew how wide its characters are. */
class Texts {
  #part = 0;

  constructor(private readonly parts: readonly Buffer[], private at: number) {}

  next(lengthBytes = 2): string {
    let left = this.#number(lengthBytes), flags = this.#number(1), text = "";
    const trailing = (flags & 8 ? 4 * this.#number(2) : 0) + (flags & 4 ? this.#number(4) : 0);
    while (true) {
      const part = this.parts[this.#part], width = flags & 1 ? 2 : 1;
      const count = Math.min(left, Math.floor((part.length - this.at) / width));
      text += part.toString(width === 2 ? "utf16le" : "latin1", this.at, this.at += count * width);
      if ((left -= count) === 0) break;
      this.at = part.length;
      flags = this.#number(1);
    }
    this.at += trailing;
    return text;
  }

  #number(size: number): number {
    while (this.at >= this.parts[this.#part].length) this.at -= this.parts[this.#part++].length;
    return this.parts[this.#part].readUIntLE((this.at += size) - size, size);
  }
}
