// An .ods workbook, told to its reader in the tags of an .xlsx sheet.
import { padded } from "../../engine/values/time.ts";
import type { NamedFile } from "./file.ts";
import { MAX_CELL_LENGTH, MAX_COLUMNS } from "./table.ts";
import type { Book, Sheet, XmlHandler } from "./workbook.ts";

type Attributes = Parameters<XmlHandler["open"]>[1];

export const CONTENT_PART = "content.xml";
/** A few bytes can repeat a row a million times. */
const MAX_REPEATED_CELLS = 1_000_000;
/** What these hold is no cell's value. */
const ASIDES = new Set(["annotation", "frame", "shapes", "custom-shape", "dde-links"]);
const CELLS = new Set(["table-cell", "covered-table-cell"]);

/** @param archive Its parts, which the book then owns. */
export async function openDocument(file: NamedFile, archive: Pick<Book, "stream"> & Disposable): Promise<Book> {
  const sheets: Sheet[] = [], hiddenStyles = new Set<string | undefined>();
  let style = "";
  const lister = withoutAsides({
    open(tag, attributes): void {
      if (tag === "style") style = attributes().name ?? "";
      else if (tag === "table-properties" && attributes().display === "false") hiddenStyles.add(style);
      else if (tag === "table") {
        const { name = "", "style-name": own } = attributes();
        sheets.push({ name, part: String(sheets.length), hidden: hiddenStyles.has(own) });
      }
    },
  });
  for await (const _ of archive.stream(CONTENT_PART, lister));
  return {
    file,
    sheets,
    strings: [],
    showings: [],
    startsIn1904: false,
    stream: (part, handler) => archive.stream(CONTENT_PART, withoutAsides(new TableReader(Number(part), handler))),
    [Symbol.dispose]: () => archive[Symbol.dispose](),
  };
}

function withoutAsides(handler: XmlHandler): XmlHandler {
  let depth = 0;
  return {
    open: (tag, attributes) => depth > 0 || ASIDES.has(tag) ? void depth++ : handler.open(tag, attributes),
    close: (tag) => depth > 0 ? void depth-- : handler.close?.(tag),
    text: (text) => depth > 0 ? undefined : handler.text?.(text),
  };
}

interface Cell {
  /** As .xlsx has it. */
  readonly type: string;
  readonly text: string;
  readonly column: number;
  readonly repeats: number;
}

class TableReader implements XmlHandler {
  #table = -1;
  #line = 1;
  #rowRepeats = 1;
  #repeatedCells = 0;
  #row: Cell[] = [];
  #column = 0;
  #cell: ReturnType<Attributes> = {};
  #paragraphs: string[] = [];
  #inParagraph = false;

  constructor(readonly wanted: number, readonly sheet: XmlHandler) {}

  open(tag: string, attributes: Attributes): void {
    if (tag === "table") this.#table++;
    if (this.#table !== this.wanted) return;
    if (tag === "table-row") {
      [this.#row, this.#column, this.#rowRepeats] = [[], 0, countOf(attributes()["number-rows-repeated"])];
    } else if (CELLS.has(tag)) [this.#cell, this.#paragraphs] = [attributes(), []];
    else if (tag === "p") this.#inParagraph = this.#paragraphs.push("") > 0;
    else if (tag === "s") this.text(" ".repeat(Math.min(countOf(attributes().c), MAX_CELL_LENGTH)));
    else if (tag === "tab") this.text("\t");
    else if (tag === "line-break") this.text("\n");
  }

  text(text: string): void {
    if (!this.#inParagraph) return;
    const length = (this.#paragraphs[this.#paragraphs.length - 1] += text).length;
    if (length > MAX_CELL_LENGTH) throw new Error(`a cell has more than ${MAX_CELL_LENGTH} characters`);
  }

  close(tag: string): void {
    if (this.#table !== this.wanted) return;
    if (tag === "p") this.#inParagraph = false;
    else if (tag === "table-row") this.#tellRows();
    else if (CELLS.has(tag)) {
      const [type, text = ""] = valueOf(this.#cell, this.#paragraphs.join("\n"));
      const repeats = countOf(this.#cell["number-columns-repeated"]);
      if (text !== "") this.#row.push({ type, text, column: this.#column, repeats });
      this.#column += repeats;
    }
  }

  #tellRows(): void {
    const last = this.#row.at(-1), width = last ? last.column + last.repeats : 0;
    if (width > MAX_COLUMNS) throw new Error("a cell is outside the sheet");
    if ((this.#repeatedCells += width * (this.#rowRepeats - 1)) > MAX_REPEATED_CELLS) {
      throw new Error(`its repeated rows hold more than ${MAX_REPEATED_CELLS} cells`);
    }
    for (let copy = 0; last && copy < this.#rowRepeats; copy++) {
      this.sheet.open("row", () => ({ r: String(this.#line + copy) }));
      let at = 0;
      for (const { type, text, column, repeats } of this.#row) {
        for (; at < column + repeats; at++) this.#tellCell(type, at < column ? "" : text);
      }
      this.sheet.close?.("row");
    }
    this.#line += this.#rowRepeats;
  }

  #tellCell(type: string, text: string): void {
    const { sheet } = this;
    sheet.open("c", () => ({ t: type }));
    sheet.open("v", () => ({}));
    sheet.text?.(text.replaceAll("_x", "_x005F_x"));
    sheet.close?.("v");
    sheet.close?.("c");
  }
}

function countOf(written = "1"): number {
  if (!/^[1-9]\d{0,8}$/.test(written)) throw new Error("a count of repeats is not a number");
  return Number(written);
}

function valueOf(cell: ReturnType<Attributes>, shown: string): [type: string, text: string | undefined] {
  switch (cell["value-type"]) {
    case "float":
    case "percentage":
    case "currency":
      return ["n", cell.value];
    case "boolean":
      return ["b", cell["boolean-value"]];
    case "date":
      return ["d", cell["date-value"]?.replace(/T00:00:00$/, "").replace("T", " ")];
    case "time": {
      const [, hours, minutes, seconds] = /^PT(\d+)H(\d\d)M(\d\d(?:\.\d+)?)S$/.exec(cell["time-value"] ?? "") ?? [];
      return hours ? ["d", `${padded(Number(hours), 2)}:${minutes}:${seconds}`] : ["str", shown];
    }
    case "error":
      return ["e", shown];
    default:
      return ["str", cell["string-value"] || shown];
  }
}
