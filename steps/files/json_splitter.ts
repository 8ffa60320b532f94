import type { JsonPath } from "../../engine/json_path.ts";

const LF = 0x0a, CR = 0x0d, SPACE = 0x20, QUOTE = 0x22, COMMA = 0x2c, BACKSLASH = 0x5c;
const OPEN_ARRAY = 0x5b, CLOSE_ARRAY = 0x5d, OPEN_OBJECT = 0x7b, CLOSE_OBJECT = 0x7d;

/** JSON texts from a file, not yet checked, each with the line on which it begins. */
export interface Pieces {
  readonly texts: string[];
  readonly lines: number[];
}

export interface Splitter {
  /** The line on which the unfinished piece begins, and how much text is held for it. */
  readonly pending: { readonly line: number; readonly length: number };
  /** The pieces that this next part of the file completes. */
  split(text: string, last: boolean): Pieces;
}

export class SplitFault extends Error {
  constructor(message: string, readonly line: number) {
    super(message);
  }
}

/** Each line that is not blank is a piece. */
export class LineSplitter implements Splitter {
  #line = 1;
  #rest = "";
  #afterCarriageReturn = false;

  get pending(): Splitter["pending"] {
    return { line: this.#line, length: this.#rest.length };
  }

  split(text: string, last: boolean): Pieces {
    const parts = text.slice(Number(this.#afterCarriageReturn && text[0] === "\n")).split(/\r\n?|\n/);
    this.#afterCarriageReturn = text.endsWith("\r");
    parts[0] = this.#rest + parts[0];
    this.#rest = last ? "" : parts.pop()!;
    const pieces: Pieces = { texts: [], lines: [] };
    for (const part of parts) {
      if (/\S/.test(part)) {
        pieces.texts.push(part);
        pieces.lines.push(this.#line);
      }
      this.#line++;
    }
    return pieces;
  }
}

/**
 * Cuts one or more documents into the items of the array at `path`, so that none is held whole. It follows only
 * brackets and strings: whoever reads an item checks it, and the rest of each document is checked here.
 * Without a path, each document is a piece.
 */
export class DocumentSplitter implements Splitter {
  /** For each open object or array above the items: the key as written, or the position. */
  readonly #way: (string | number)[] = [];
  #depth = 0;
  /** The depth of the items while within their array, else -1. */
  #itemDepth = -1;
  #inString = false;
  #escaped = false;
  #line = 1;
  #previous = 0;
  /** The document so far, without its items. */
  #outline = "";
  #documentLine = 0;
  #item = "";
  #itemLine = 0;
  #afterComma = false;
  #arraysFound = 0;
  #keyStart = -1;
  #expectsKey = false;

  constructor(readonly path?: JsonPath["segments"], readonly pathText: string = "$") {}

  get pending(): Splitter["pending"] {
    return { line: this.#itemLine || this.#documentLine, length: this.#item.length + this.#outline.length };
  }

  split(text: string, last: boolean): Pieces {
    const pieces: Pieces = { texts: [], lines: [] };
    // Text from here on has not yet been added to the item or the outline.
    let from = 0;
    const upTo = (end: number): string => text.slice(from, from = end);
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (this.#inString) {
        if (this.#escaped) this.#escaped = false;
        else if (code === BACKSLASH) this.#escaped = true;
        else if (code === QUOTE) {
          this.#inString = false;
          if (this.#keyStart >= 0) this.#endKey(upTo(at + 1));
        }
        continue;
      }
      if (code === CR || (code === LF && this.#previous !== CR)) this.#line++;
      this.#previous = code;
      if (code <= SPACE) continue;
      const opens = code === OPEN_ARRAY || code === OPEN_OBJECT, closes = code === CLOSE_ARRAY || code === CLOSE_OBJECT;
      this.#inString = code === QUOTE;
      if (this.#depth === this.#itemDepth && (closes || code === COMMA)) {
        this.#endItem(upTo(at), !closes, pieces);
        if (!closes) {
          from++;
          continue;
        }
      }
      if (this.#itemDepth >= 0) {
        this.#itemLine ||= this.#line;
        this.#depth += opens ? 1 : closes ? -1 : 0;
      } else if (opens) {
        this.#outline += upTo(at + 1);
        this.#open(code);
      } else if (this.#depth === 0) {
        throw new SplitFault(`expected a JSON object or array, but found ${JSON.stringify(text[at])}`, this.#line);
      } else if (closes) {
        this.#way.pop();
        this.#expectsKey = false;
        if (--this.#depth === 0) this.#endDocument(upTo(at + 1), pieces);
      } else if (code === COMMA) {
        const step = this.#way.at(-1);
        if (typeof step === "number") this.#way[this.#way.length - 1] = step + 1;
        else this.#expectsKey = true;
      } else if (code === QUOTE && this.#expectsKey && this.#depth <= (this.path?.length ?? 0)) {
        this.#outline += upTo(at);
        this.#keyStart = this.#outline.length;
      }
    }
    if (this.#itemDepth >= 0) this.#item += upTo(text.length);
    else this.#outline += upTo(text.length);
    if (last && this.#depth > 0) {
      throw new SplitFault("the file ends before the JSON that begins here does", this.pending.line);
    }
    return pieces;
  }

  #open(code: number): void {
    const { path } = this;
    if (this.#depth === 0) this.#documentLine = this.#line;
    const isTarget = code === OPEN_ARRAY && path?.length === this.#depth &&
      path.every((step, i) => step === this.#way[i]);
    this.#way.push(code === OPEN_ARRAY ? 0 : "");
    this.#expectsKey = code === OPEN_OBJECT;
    this.#depth++;
    if (!isTarget) return;
    this.#itemDepth = this.#depth;
    this.#arraysFound++;
  }

  #endKey(rest: string): void {
    this.#outline += rest;
    this.#way[this.#way.length - 1] = this.#parsed(this.#outline.slice(this.#keyStart)) as string;
    this.#keyStart = -1;
    this.#expectsKey = false;
  }

  #endItem(rest: string, atComma: boolean, pieces: Pieces): void {
    if (this.#itemLine > 0) {
      pieces.texts.push(this.#item + rest);
      pieces.lines.push(this.#itemLine);
    } else if (atComma || this.#afterComma) {
      throw new SplitFault("invalid JSON: a comma lacks an item beside it", this.#line);
    }
    this.#item = "";
    this.#itemLine = 0;
    this.#afterComma = atComma;
    if (!atComma) this.#itemDepth = -1;
  }

  #endDocument(rest: string, pieces: Pieces): void {
    const document = this.#outline + rest;
    this.#outline = "";
    if (this.path) {
      this.#parsed(document);
      const how = this.#arraysFound === 0 ? "no array" : "more than one array";
      if (this.#arraysFound !== 1) {
        throw new SplitFault(`there is ${how} at ${JSON.stringify(this.pathText)}`, this.#documentLine);
      }
      this.#arraysFound = 0;
    } else {
      pieces.texts.push(document);
      pieces.lines.push(this.#documentLine);
    }
  }

  #parsed(text: string): unknown {
    try {
      return JSON.parse(text);
    } catch (error) {
      const why = (error as Error).message.replace(/ in JSON at position.*/s, "");
      throw new SplitFault(`invalid JSON in the document that begins here: ${why}`, this.#documentLine);
    }
  }
}
