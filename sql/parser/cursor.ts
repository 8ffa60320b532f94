import { quoted } from "../../engine/errors.ts";
import { RESERVED } from "../../wire/names.ts";
import type { Variables } from "../../engine/variables.ts";
import { MAX_NESTING } from "../limits.ts";
import type { Source, Span } from "../source.ts";
import type { SyntaxOf } from "../syntax.ts";
import { type Token, tokenize } from "./lexer.ts";

/** Words that may be names, but that continue the statement where an alias without AS could stand. */
const CONTINUING = new Set("cross fetch for full inner into left limit natural offset outer right window".split(" "));

/** The parser's position in the tokens. */
export class Cursor {
  readonly tables: SyntaxOf<"table">[] = [];
  /** The tables of WITH that are in reach, in lower case. */
  readonly commonTables: string[] = [];
  /** How many `?` have been read. */
  placeholders = 0;
  /** The highest position of a placeholder so far. */
  valueCount = 0;
  readonly #tokens: readonly Token[];
  /** The position of the parenthesis that closes each one. */
  readonly #closers = new Map<number, number>();
  #at = 0;
  #nesting = 0;

  constructor(readonly source: Source, variables?: Variables) {
    this.#tokens = tokenize(source, variables);
    const open: number[] = [];
    this.#tokens.forEach(({ key }, at) => {
      if (key === "(") open.push(at);
      else if (key === ")" && open.length > 0) this.#closers.set(open.pop()!, at);
    });
  }

  /** The token that follows the parentheses which open `ahead`. */
  peekPast(ahead: number): Token {
    return this.peek((this.#closers.get(this.#at + ahead) ?? Infinity) + 1 - this.#at);
  }

  peek(ahead = 0): Token {
    return this.#tokens[Math.min(this.#at + ahead, this.#tokens.length - 1)];
  }

  next(): Token {
    const token = this.peek();
    if (token.kind !== "end") this.#at++;
    return token;
  }

  /** Whether these words or symbols come next. */
  sees(...keys: string[]): boolean {
    return keys.every((key, i) => this.peek(i).key === key);
  }

  accept(...keys: string[]): boolean {
    const found = this.sees(...keys);
    if (found) this.#at += keys.length;
    return found;
  }

  acceptOneOf<const Key extends string>(...keys: Key[]): Key | undefined {
    return keys.find((key) => this.accept(key));
  }

  expect(...keys: string[]): void {
    for (const key of keys) this.expectOneOf(key);
  }

  expectOneOf<const Key extends string>(...keys: Key[]): Key {
    return this.acceptOneOf(...keys) ??
      this.fail(keys.map((key) => /\w/.test(key) ? key.toUpperCase() : `"${key}"`).join(" or "));
  }

  expectEnd(what: string): void {
    if (this.peek().kind !== "end") this.fail(`the end of the ${what}`);
  }

  seesName(): boolean {
    const { kind, key } = this.peek();
    return kind === "quoted-name" || (kind === "word" && !RESERVED.has(key));
  }

  name(what: string): string {
    return this.seesName() ? this.next().text : this.fail(what);
  }

  /** A name where even a reserved word is one: after a dot or AS. */
  label(): string {
    return this.peek().kind === "word" ? this.next().text : this.name("a name");
  }

  alias(): string | undefined {
    if (this.accept("as")) return this.label();
    return this.seesName() && !CONTINUING.has(this.peek().key) ? this.next().text : undefined;
  }

  /** One or more, between commas. */
  list<T>(parse: (cursor: Cursor) => T): T[] {
    const items = [parse(this)];
    while (this.accept(",")) items.push(parse(this));
    return items;
  }

  parenthesized<T>(parse: (cursor: Cursor) => T): T {
    this.expect("(");
    const inner = parse(this);
    this.expect(")");
    return inner;
  }

  /** Every recursion of the grammar passes through here. */
  nested<T>(parse: () => T): T {
    if (++this.#nesting > MAX_NESTING) {
      throw this.source.error("limit_exceeded", `SQL may nest at most ${MAX_NESTING} levels deep`, this.peek());
    }
    const inner = parse();
    this.#nesting--;
    return inner;
  }

  /** From the start of `first` to the end of the last token read. */
  since(first: Span): Span {
    return { start: first.start, end: this.#tokens[this.#at - 1].end };
  }

  fail(expected: string): never {
    const token = this.peek();
    const found = token.kind === "end" ? "the text ends" : `found ${quoted(this.source.slice(token))}`;
    throw this.source.error("syntax_error", `Expected ${expected}, but ${found}`, token);
  }
}
