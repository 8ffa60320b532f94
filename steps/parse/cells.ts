import { FORMULA } from "../../wire/csv.ts";

/** How a cell was written. A `NATIVE` one is a workbook's own number, so a point in it is always a decimal point. */
export const CELL = { BARE: 0, QUOTED: 1, ESCAPED: 2, NATIVE: 3 } as const;

/** Stands for a cell that a row lacks. It is always empty. */
export const NO_CELL = 0;

/** Some rows of a table, as ranges of one text, so that a cell costs no string until it is read. */
export class Cells {
  /** For each cell: its start, its end and how it was written. */
  spans: Int32Array;
  cellCount = 1;
  /** The cells of row `r` are those from `firstCell[r]` up to `firstCell[r + 1]`. */
  readonly firstCell: number[] = [1];
  /** The line on which each row begins. */
  readonly lines: number[] = [];
  /** Why a row cannot be read. */
  readonly faults = new Map<number, string>();
  /** Why a single cell cannot be read. */
  readonly badCells = new Map<number, string>();

  constructor(public text: string = "") {
    this.spans = new Int32Array(3 * (64 + Math.min(text.length >> 2, 1 << 16)));
  }

  get rows(): number {
    return this.lines.length;
  }

  add(start: number, end: number, kind: number): void {
    const at = 3 * this.cellCount++;
    if (at === this.spans.length) {
      const larger = new Int32Array(2 * at);
      larger.set(this.spans);
      this.spans = larger;
    }
    this.spans[at] = start;
    this.spans[at + 1] = end;
    this.spans[at + 2] = kind;
  }

  endRow(line: number): void {
    this.firstCell.push(this.cellCount);
    this.lines.push(line);
  }

  width(row: number): number {
    return this.firstCell[row + 1] - this.firstCell[row];
  }

  cellAt(row: number, column: number): number {
    return column < this.width(row) ? this.firstCell[row] + column : NO_CELL;
  }

  kind(cell: number): number {
    return this.spans[3 * cell + 2];
  }

  /** It has no text, with or without quotes. */
  isEmpty(cell: number): boolean {
    return this.spans[3 * cell] === this.spans[3 * cell + 1];
  }

  /** Whether the row holds nothing from this column on. A lone `""` is how one column's empty string is written. */
  isBlank(row: number, from: number = 0): boolean {
    const first = this.firstCell[row], end = this.firstCell[row + 1];
    for (let cell = first + from; cell < end; cell++) if (!this.isEmpty(cell)) return false;
    return from > 0 || end - first !== 1 || this.kind(first) === CELL.BARE;
  }

  value(cell: number): string {
    const text = this.text.slice(this.spans[3 * cell], this.spans[3 * cell + 1]);
    const plain = this.kind(cell) === CELL.ESCAPED ? text.replaceAll('""', '"') : text;
    return plain.charCodeAt(0) === 0x27 && FORMULA.test(plain) ? plain.slice(1) : plain;
  }

  /** Each cell of the row, without surrounding space. */
  values(row: number): string[] {
    return Array.from({ length: this.width(row) }, (_, column) => this.value(this.firstCell[row] + column).trim());
  }
}
