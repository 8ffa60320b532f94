export interface LineFormat {
  /** Without one, a line is not cut. */
  readonly delimiter?: string;
  readonly quote?: string;
  readonly escape?: string;
  readonly lineBreaks: "none" | "quoted" | "anywhere";
  /** How many cells are read. The rest of the line is not looked at. */
  readonly width: number;
}

export interface Line {
  readonly text: string;
  readonly cells: string[];
  /** Where in the file it begins, from 1. */
  readonly number: number;
  readonly fault?: string;
}

const BREAK = /\r\n?|\n/g;

/** Cuts text into lines and cells, keeping every space. Lines end in LF, CRLF or CR. */
export class LineScanner {
  number = 1;
  #rest = "";
  #tried = 0;
  readonly #escaped?: RegExp;

  constructor(readonly format: LineFormat) {
    const { escape, quote, delimiter } = format;
    const marks = [escape, quote, delimiter].flatMap((mark) => mark ? [RegExp.escape(mark)] : []);
    if (escape) this.#escaped = new RegExp(`${marks[0]}(${marks.join("|")})`, "y");
  }

  /** The length of the line that is not yet whole. */
  get pending(): number {
    return this.#rest.length;
  }

  /** The lines that this piece of the text completes. */
  scan(piece: string, last: boolean): Line[] {
    const text = this.#rest += piece, lines: Line[] = [];
    // Waiting for twice as much keeps a very long line from being scanned once for each piece.
    if (!last && text.length < 2 * this.#tried) return lines;
    let at = 0;
    while (at < text.length) {
      const lineEnd = breakFrom(text, at), { cells, end, fault } = this.#cut(text, at, lineEnd);
      if (!last && end >= text.length - 1) break;
      const line = { text: text.slice(at, end), cells, number: this.number++, fault };
      if (end > lineEnd) this.number += line.text.match(BREAK)!.length;
      lines.push(line);
      at = end + (text.startsWith("\r\n", end) ? 2 : 1);
    }
    this.#rest = text.slice(at);
    this.#tried = this.#rest.length;
    return lines;
  }

  #cut(text: string, at: number, end: number): { cells: string[]; end: number; fault?: string } {
    const { delimiter, quote, escape, width, lineBreaks } = this.format, line = text.slice(at, end);
    if (delimiter === undefined) return { cells: [], end };
    if (!(quote && line.includes(quote)) && !(escape && line.includes(escape))) {
      const cells = line.split(delimiter, width);
      if (lineBreaks !== "anywhere" || cells.length === width || line === "") return { cells, end };
    }
    const cells: string[] = [];
    for (let fault: string | undefined;; at += delimiter.length) {
      const isQuoted = !!quote && text.startsWith(quote, at), isRead = cells.length < width;
      const spans = isQuoted ? lineBreaks !== "none" : lineBreaks === "anywhere" && cells.length < width - 1;
      const limit = spans ? text.length : end;
      let cell: string;
      [cell, at] = this.#cell(text, isQuoted ? at + quote.length : at, limit, isQuoted ? quote : delimiter);
      if (isQuoted && at >= limit) fault ??= `cell ${cells.length + 1} opens a quote that is never closed`;
      else if (isQuoted) at += quote.length;
      if (at > end) end = breakFrom(text, at);
      if (at < end && !text.startsWith(delimiter, at)) {
        if (isRead) fault ??= `cell ${cells.length + 1} has text after its closing quote`;
        [, at] = this.#cell(text, at, end, delimiter);
      }
      if (isRead) cells.push(cell);
      if (at >= end) return { cells, end, fault };
    }
  }

  /** The text up to a quote or a delimiter, and where that is. */
  #cell(text: string, at: number, limit: number, stop: string): [string, number] {
    const escaped = this.#escaped, doubles = stop === this.format.quote, first = stop.charCodeAt(0);
    let cell = "", from = at;
    while (at < limit) {
      if (escaped) escaped.lastIndex = at;
      const mark = escaped?.exec(text);
      if (mark) {
        cell += text.slice(from, at) + mark[1];
        from = at += mark[0].length;
      } else if (text.charCodeAt(at) !== first || !text.startsWith(stop, at)) at++;
      else if (doubles && text.startsWith(stop, at + stop.length)) {
        cell += text.slice(from, at + stop.length);
        from = at += 2 * stop.length;
      } else break;
    }
    return [cell + text.slice(from, at), at];
  }
}

function breakFrom(text: string, at: number): number {
  for (; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === 0x0a || code === 0x0d) break;
  }
  return at;
}
