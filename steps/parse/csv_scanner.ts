import { CELL, type Cells } from "./cells.ts";

const { BARE, ESCAPED, QUOTED } = CELL;
const TAB = 0x09, LF = 0x0a, CR = 0x0d, SPACE = 0x20, QUOTE = 0x22;

/** Cuts CSV text into cells. Lines end in LF, CRLF or CR, and space around a cell is padding unless it is in quotes. */
export class CsvScanner {
  /** The line on which the next row begins. */
  line = 1;
  readonly #delimiter: number;
  readonly #quote: number;

  constructor(delimiter: string, quotes: boolean = true) {
    this.#delimiter = delimiter.charCodeAt(0);
    this.#quote = quotes ? QUOTE : -1;
  }

  /**
   * Adds the rows in that range of `cells.text`, and returns where the first one that is not yet whole begins. Unless
   * this is the `last` of the text, more may follow.
   */
  scan(cells: Cells, at: number, end: number, last: boolean): number {
    const { text } = cells;
    while (at < end) {
      const { line } = this, { cellCount } = cells;
      const stop = this.#row(cells, at, end);
      const carriageReturn = stop < end && text.charCodeAt(stop) === CR;
      if (!last && stop + Number(carriageReturn) >= end) {
        this.line = line;
        cells.cellCount = cellCount;
        cells.faults.delete(cells.rows);
        return at;
      }
      cells.endRow(line);
      this.line++;
      at = stop + (carriageReturn && stop + 1 < end && text.charCodeAt(stop + 1) === LF ? 2 : 1);
    }
    return end;
  }

  /** Returns where the row's line break is. */
  #row(cells: Cells, at: number, end: number): number {
    const { text } = cells, delimiter = this.#delimiter;
    for (;; at++) {
      let code = at < end ? text.charCodeAt(at) : LF;
      while ((code === SPACE || code === TAB) && code !== delimiter) code = ++at < end ? text.charCodeAt(at) : LF;
      const inQuotes = code === this.#quote;
      if (inQuotes) {
        at = this.#quoted(cells, at + 1, end);
        code = at < end ? text.charCodeAt(at) : LF;
      }
      const start = at;
      while (code !== delimiter && code !== LF && code !== CR) code = ++at < end ? text.charCodeAt(at) : LF;
      let stop = at;
      while (stop > start && isPadding(text.charCodeAt(stop - 1))) stop--;
      if (!inQuotes) cells.add(start, stop, BARE);
      else if (stop > start) fault(cells, 'has text after its closing quote; a quote within quotes is written ""');
      if (code !== delimiter) return at;
    }
  }

  /** From just after an opening quote to just after the closing one. */
  #quoted(cells: Cells, start: number, end: number): number {
    const { text } = cells;
    let kind: number = QUOTED;
    for (let at = start; at < end; at++) {
      const code = text.charCodeAt(at);
      if (code === QUOTE) {
        if (at + 1 === end || text.charCodeAt(at + 1) !== QUOTE) {
          cells.add(start, at, kind);
          return at + 1;
        }
        kind = ESCAPED;
        at++;
      } else if (code === CR || (code === LF && text.charCodeAt(at - 1) !== CR)) this.line++;
    }
    cells.add(start, end, kind);
    fault(cells, "opens a quote that is never closed, so it takes in all that follows");
    return end;
  }
}

function isPadding(code: number): boolean {
  return code === SPACE || code === TAB;
}

function fault(cells: Cells, what: string): void {
  const cell = cells.cellCount - cells.firstCell[cells.rows];
  if (!cells.faults.has(cells.rows)) cells.faults.set(cells.rows, `cell ${cell} ${what}`);
}
