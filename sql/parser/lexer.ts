import { Buffer } from "node:buffer";
import { quoted } from "../../engine/errors.ts";
import { expandVariables, type Variables } from "../../engine/variables.ts";
import { MAX_SQL_BYTES } from "../limits.ts";
import type { Source, Span } from "../source.ts";

export interface Token extends Span {
  readonly kind: "word" | "quoted-name" | "string" | "number" | "moment" | "placeholder" | "symbol" | "end";
  /** Without quotes or brackets. */
  readonly text: string;
  /** What the grammar matches: a word in lower case, or a symbol's usual spelling. Empty for other tokens. */
  readonly key: string;
}

const SPACE = /\s+|--[^\r\n]*/y;
const COMMENT_EDGE = /\/\*|\*\//g;
const WORD = /[\p{L}_][\p{L}\p{M}\p{N}_$]*/uy;
const NUMBER = /(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?/iy;
const SYMBOL = /::|->>?|<<|>>|<>|!=|<=|>=|=<|=>|\|\||!?~\*?|[-+*/%^=<>(),.;&|#[\]]/y;
const ESCAPING_START = /e'/iy;
const ESCAPING_PIECE = /[^'\\]+|''|(?:\\(?:[0-7]{1,3}|x[\da-fA-F]{1,2}))+|\\u[\da-fA-F]{4}|\\[^uU]/y;
const ESCAPES = new Map([["b", "\b"], ["f", "\f"], ["n", "\n"], ["r", "\r"], ["t", "\t"]]);
const PLACEHOLDER = /\?|\$\d+/y;
const MOMENT = /\[\s*\d{4}[/-]\d\d?[/-]\d\d?(?:[ T][\d:.]+)?\s*\]/y;
const VARIABLE = /\$\{[^}]*\}/y;
/** Leading zeros mark a code, such as 007, which a number would damage. */
const NUMERIC_VALUE = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d{1,3})?$/i;
const SPELLINGS = new Map([["!=", "<>"], ["=<", "<="], ["=>", ">="]]);

/** The tokens of the text, the last of kind `end`. `${NAME}` has a meaning only when `variables` is given. */
export function tokenize(source: Source, variables?: Variables): Token[] {
  if (Buffer.byteLength(source.text) > MAX_SQL_BYTES) {
    throw source.error("limit_exceeded", `SQL may be at most ${MAX_SQL_BYTES} bytes long`, { start: 0, end: 0 });
  }
  const lexer = new Lexer(source, variables);
  const tokens = [lexer.next()];
  while (tokens[tokens.length - 1].kind !== "end") tokens.push(lexer.next());
  return tokens;
}

class Lexer {
  #start = 0;
  #at = 0;

  constructor(private readonly source: Source, private readonly variables?: Variables) {}

  next(): Token {
    this.#skipBlanks();
    this.#start = this.#at;
    const first = this.source.text[this.#at];
    if (first === undefined) return this.#token("end", "");
    if (first === "'") return this.#token("string", this.#substitute(this.#quotedText("'")));
    if (first === '"') {
      const name = this.#quotedText('"');
      return name ? this.#token("quoted-name", name) : this.#fail("A quoted name cannot be empty");
    }
    if (this.#match(ESCAPING_START)) return this.#token("string", this.#substitute(this.#escapedText()));
    if (this.#match(WORD)) {
      const word = this.#read();
      if (/^[bx]$/i.test(word) && this.source.text[this.#at] === "'") {
        throw this.source.unsupported(`A literal of the form ${word}'…'`, this.#span());
      }
      return this.#token("word", word, word.toLowerCase());
    }
    if (this.#match(NUMBER)) {
      if (this.#match(WORD)) this.#fail(`${quoted(this.#read())} is not a number; a name like it needs double quotes`);
      return this.#token("number", this.#read());
    }
    if (this.#match(MOMENT)) return this.#token("moment", this.#read().slice(1, -1).trim());
    if (this.#match(SYMBOL)) return this.#token("symbol", this.#read(), SPELLINGS.get(this.#read()) ?? this.#read());
    if (this.#match(PLACEHOLDER)) return this.#token("placeholder", this.#read());
    if (this.variables && this.#match(VARIABLE)) return this.#valueToken(this.variables);
    return this.#fail(`Unexpected character ${quoted(String.fromCodePoint(this.source.text.codePointAt(this.#at)!))}`);
  }

  #skipBlanks(): void {
    for (;;) {
      if (this.source.text.startsWith("/*", this.#at)) this.#skipComment();
      else if (!this.#match(SPACE)) return;
    }
  }

  /** Block comments nest, as in PostgreSQL. */
  #skipComment(): void {
    this.#start = COMMENT_EDGE.lastIndex = this.#at;
    let depth = 0;
    do {
      const edge = COMMENT_EDGE.exec(this.source.text) ?? this.#fail("This comment is never closed with */");
      depth += edge[0] === "/*" ? 1 : -1;
    } while (depth > 0);
    this.#at = COMMENT_EDGE.lastIndex;
  }

  #quotedText(quote: string): string {
    const { text } = this.source;
    do {
      const close = text.indexOf(quote, this.#at + 1);
      if (close < 0) this.#fail(`This ${quote} is never closed`);
      this.#at = close + 1;
    } while (text[this.#at] === quote);
    return this.#read().slice(1, -1).replaceAll(quote + quote, quote);
  }

  /** The rest of `E'…'`, in which a backslash escapes. */
  #escapedText(): string {
    let text = "";
    for (let from = this.#at; this.#match(ESCAPING_PIECE); from = this.#at) {
      text += unescaped(this.source.text.slice(from, this.#at));
    }
    const end = this.source.text[this.#at++];
    if (end !== "'") this.#fail(end ? "Expected an escape such as \\n or \\u00e9" : "This ' is never closed");
    return text;
  }

  #substitute(text: string): string {
    const { variables } = this;
    return variables ? this.source.placing(this.#span(), () => expandVariables(text, variables)) : text;
  }

  /** A variable is always one token, so its value cannot change the shape of the expression. */
  #valueToken(variables: Variables): Token {
    const value = this.#substitute(this.#read());
    if (value === "" && variables(this.#read().slice(2, -1)) === null) return this.#token("word", "NULL", "null");
    return this.#token(NUMERIC_VALUE.test(value) ? "number" : "string", value);
  }

  #match(pattern: RegExp): boolean {
    pattern.lastIndex = this.#at;
    const found = pattern.test(this.source.text);
    if (found) this.#at = pattern.lastIndex;
    return found;
  }

  #read(): string {
    return this.source.text.slice(this.#start, this.#at);
  }

  #span(): Span {
    return { start: this.#start, end: this.#at };
  }

  #token(kind: Token["kind"], text: string, key = ""): Token {
    return { kind, text, key, start: this.#start, end: this.#at };
  }

  #fail(message: string): never {
    throw this.source.error("syntax_error", message, this.#span());
  }
}

function unescaped(piece: string): string {
  if (!piece.startsWith("\\")) return piece === "''" ? "'" : piece;
  if (piece[1] === "u") return String.fromCharCode(parseInt(piece.slice(2), 16));
  if (!/^\\(?:[0-7]|x.)/.test(piece)) return ESCAPES.get(piece[1]) ?? piece[1];
  const bytes = piece.split("\\").slice(1).map((code) =>
    code[0] === "x" ? parseInt(code.slice(1), 16) : parseInt(code, 8)
  );
  return Buffer.from(bytes).toString();
}
