import { didYouMean, quoted } from "../../engine/errors.ts";
import { epochDay } from "../../engine/values/calendar.ts";
import { formatDate, padded } from "../../engine/values/time.ts";
import { CELL, Cells } from "../parse/cells.ts";
import { fileFault, type NamedFile } from "./file.ts";
import { rowWithNames, sampleRows } from "./header.ts";
import { MAX_CELL_LENGTH, MAX_COLUMNS } from "./table.ts";
import { type Book, openWorkbook, type Sheet, TextGatherer, type XmlHandler } from "./workbook.ts";

const MAX_ROWS = 1_048_576;
const MAX_CELLS = 200_000_000;
const BLOCK_CELLS = 65_536;
const BLOCK_CHARACTERS = 4_000_000;
const DAY_MS = 86_400_000;

/** The cells of the sheet with that name. Without one, of the first that holds a table, or a column of these `names`. */
export async function* sheetBlocks(
  file: NamedFile,
  { sheet, names }: { sheet?: string; names?: readonly string[] },
  signal?: AbortSignal,
): AsyncGenerator<Cells> {
  using workbook = await openWorkbook(file, signal);
  yield* blocksOf(workbook, sheet === undefined ? await firstWithTable(workbook, names) : sheetNamed(workbook, sheet));
}

function sheetNamed({ sheets, file }: Book, name: string): Sheet {
  const sheet = sheets.find((each) => each.name.trim().toLowerCase() === name.trim().toLowerCase());
  if (sheet) return sheet;
  const names = sheets.map((each) => each.name);
  throw fileFault(
    file,
    `there is no sheet ${quoted(name)}${didYouMean(name, names) || `; it has ${quoted(names.join(", "), 300)}`}`,
  );
}

async function firstWithTable(workbook: Book, names?: readonly string[]): Promise<Sheet> {
  const visible = workbook.sheets.filter(({ hidden }) => !hidden);
  for (const sheet of visible.length > 1 ? visible : []) {
    for await (const cells of blocksOf(workbook, sheet)) {
      const rows = sampleRows(cells);
      if (names ? rowWithNames(rows, names) : rows.some(({ filled }) => filled > 1)) return sheet;
      break;
    }
  }
  return visible[0] ?? workbook.sheets[0];
}

export async function* blocksOf(workbook: Book, sheet: Sheet, { trims } = { trims: true }): AsyncGenerator<Cells> {
  const reader = new SheetReader(workbook, trims);
  for await (const _ of workbook.stream(sheet.part, reader)) if (reader.isFull) yield reader.take();
  yield reader.take();
}

interface SheetCell {
  readonly text: string;
  readonly kind: number;
  readonly fault?: string;
}

/** Turns a sheet's XML into blocks of cells. Dates become ISO 8601 text, and a formula stands for its saved value. */
class SheetReader implements XmlHandler {
  readonly #gatherer = new TextGatherer();
  #cells = new Cells();
  #texts: string[] = [];
  #length = 0;
  #cellsRead = 0;
  #line = 0;
  #lastLineAdded = 0;
  #row: (SheetCell | undefined)[] = [];
  #column = -1;
  #type = "";
  #style = 0;
  #hasFormula = false;

  constructor(readonly workbook: Book, readonly trims: boolean) {}

  get isFull(): boolean {
    return this.#cells.cellCount > BLOCK_CELLS || this.#length > BLOCK_CHARACTERS;
  }

  take(): Cells {
    const cells = this.#cells;
    cells.text = this.#texts.join("");
    [this.#cells, this.#texts, this.#length] = [new Cells(), [], 0];
    return cells;
  }

  open(name: string, attributes: Parameters<XmlHandler["open"]>[1]): void {
    if (name === "c") {
      const { r, t = "n", s = "0" } = attributes();
      this.#column = r ? columnOf(r) : this.#column + 1;
      [this.#type, this.#style, this.#hasFormula] = [t, Number(s), false];
      if (!(this.#column >= 0 && this.#column < MAX_COLUMNS)) throw new Error("a cell is outside the sheet");
    } else if (name === "row") {
      this.#line = Number(attributes().r ?? this.#line + 1);
      [this.#row, this.#column] = [[], -1];
      if (!(this.#line > this.#lastLineAdded && this.#line <= MAX_ROWS)) throw new Error("a row is out of place");
    } else if (name === "f") this.#hasFormula = true;
    else this.#gatherer.tag(name, true);
  }

  text(text: string): void {
    this.#gatherer.add(text);
  }

  close(name: string): void {
    if (name === "c") {
      const cell = this.#cellOf(this.#gatherer.take());
      if (cell.text.length > MAX_CELL_LENGTH) throw new Error(`a cell has more than ${MAX_CELL_LENGTH} characters`);
      if (cell.text !== "") this.#row[this.#column] = cell;
    } else if (name === "row") this.#addRow();
    else this.#gatherer.tag(name, false);
  }

  #addRow(): void {
    // Rows that are only formatted, often down to the sheet's end, count only once a value follows them.
    if (this.#row.length === 0) return;
    const cells = this.#cells;
    while (++this.#lastLineAdded < this.#line) cells.endRow(this.#lastLineAdded);
    if ((this.#cellsRead += this.#row.length) > MAX_CELLS) {
      throw fileFault(this.workbook.file, `the sheet has more than ${MAX_CELLS} cells`, undefined, "limit_exceeded");
    }
    for (const cell of this.#row) {
      if (cell?.fault) cells.badCells.set(cells.cellCount, cell.fault);
      cells.add(this.#length, this.#length += cell?.text.length ?? 0, cell?.kind ?? CELL.BARE);
      if (cell) this.#texts.push(cell.text);
    }
    cells.endRow(this.#line);
  }

  #cellOf(written: string): SheetCell {
    const { BARE, NATIVE } = CELL;
    if (written === "") {
      const fault = "its formula has no saved value; open the workbook in a spreadsheet program and save it";
      return this.#hasFormula && this.#type !== "str" ? { text: "=", kind: BARE, fault } : { text: "", kind: BARE };
    }
    switch (this.#type) {
      case "n":
        return { text: this.#numberText(written.trim()), kind: NATIVE };
      case "d":
        return { text: written.replace(/T00:00:00(?:\.0+)?$/, ""), kind: NATIVE };
      case "b":
        return { text: String(written === "1" || written === "true"), kind: NATIVE };
      case "e":
        return {
          text: written,
          kind: BARE,
          fault: `it holds the error ${quoted(written)}; list that under nulls to read it as NULL`,
        };
      case "s": {
        const shared = this.workbook.strings[Number(written)];
        if (shared === undefined) throw new Error("a cell refers to text that is missing");
        return { text: this.trims ? shared.trim() : shared, kind: BARE };
      }
      default:
        return { text: this.trims ? written.trim() : written, kind: BARE };
    }
  }

  #numberText(written: string): string {
    const { showings, startsIn1904 } = this.workbook, showing = showings[this.#style] ?? "number";
    const serial = Number(written);
    if (Number.isNaN(serial)) return written;
    // 0.1 is saved as 0.10000000000000001.
    if (showing === "number" || serial < 0 || serial > 3e6) return /^-?\d+$/.test(written) ? written : String(serial);
    const ms = Math.round(serial * DAY_MS);
    if (showing === "time") return clockText(ms);
    // The 1900 system counts a 29 February 1900, which there never was.
    const start = startsIn1904 ? epochDay(1904, 1, 1) : epochDay(1899, 12, serial < 60 ? 31 : 30);
    const date = formatDate(start + Math.floor(ms / DAY_MS));
    return ms % DAY_MS === 0 ? date : `${date} ${clockText(ms % DAY_MS)}`;
  }
}

function clockText(ms: number): string {
  const parts = [ms / 3_600_000, ms / 60_000 % 60, ms / 1000 % 60].map((part) => padded(Math.floor(part), 2));
  return parts.join(":") + (ms % 1000 ? `.${padded(ms % 1000, 3)}` : "");
}

/** From a reference such as AB12, counting from 0. */
function columnOf(reference: string): number {
  let column = 0;
  for (let at = 0; reference.charCodeAt(at) >= 0x41; at++) column = column * 26 + (reference.charCodeAt(at) & 0x1f);
  return column - 1;
}
