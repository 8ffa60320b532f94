// One parser for the expressions of spreadsheets and of Java.
import { quoted, SamovarError } from "../../../engine/errors.ts";

export type Syntax =
  | { readonly kind: "number" | "text" | "character" | "field" | "name"; readonly text: string }
  /** An operator is called by its sign: `?` has three operands, and a cast is a name in brackets. */
  | { readonly kind: "operator" | "call"; readonly text: string; readonly operands: readonly Syntax[] }
  | { readonly kind: "method"; readonly text: string; readonly target: Syntax; readonly operands: readonly Syntax[] };

export interface Grammar {
  /** Sticky, with a group for each kind of token that is not a sign. */
  readonly tokens: RegExp;
  /** Operators between two operands, from the loosest to the tightest. All group from the left. */
  readonly levels: readonly (readonly string[])[];
  readonly prefixes: readonly string[];
  /** The loosest level that a prefix's operand may hold, if any. */
  readonly prefixLevel?: number;
  readonly separator: string;
  /** It has `?:`, casts, `new` and methods. Otherwise `%` may follow an operand. */
  readonly isJava?: boolean;
}

interface Token {
  readonly kind: "number" | "text" | "character" | "field" | "name" | "sign";
  readonly text: string;
}

const MAX_TOKENS = 5000, MAX_NESTING = 64, MAX_SQL_LENGTH = 200_000;
const CAST_TYPES = /^(int|long|double|String|Long|Double)$/;

export function unsupported(what: string): SamovarError {
  return new SamovarError("not_supported", `${what} is not supported`);
}

/** For what depends on the fields' types, which may only be assumed so far. */
export function mismatch(what: string): SamovarError {
  return new SamovarError("type_mismatch", `${what} is not supported`);
}

/** A translation may repeat its operands, and so double in length with each level. */
export function bounded(sql: string): string {
  if (sql.length > MAX_SQL_LENGTH) throw unsupported("An expression this large");
  return sql;
}

export function entryOf<T>(table: Readonly<Record<string, T>>, name: string): T | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}

export function parseExpression(source: string, grammar: Grammar): Syntax {
  const tokens: Token[] = [], text = source.trim(), pattern = new RegExp(grammar.tokens);
  while (pattern.lastIndex < text.length) {
    const rest = pattern.lastIndex, match = pattern.exec(text);
    if (!match) throw unsupported(`The syntax at ${quoted(text.slice(rest, rest + 20).trim())}`);
    const found = Object.entries(match.groups!).find(([, value]) => value !== undefined);
    if (found) tokens.push({ kind: found[0] as Token["kind"], text: found[1] });
    if (tokens.length > MAX_TOKENS) throw unsupported("An expression this large");
  }
  return new Parser(tokens, grammar).whole();
}

class Parser {
  #at = 0;
  #nesting = 0;

  constructor(private readonly tokens: readonly Token[], private readonly grammar: Grammar) {}

  whole(): Syntax {
    const syntax = this.#expression();
    if (this.#at < this.tokens.length) throw this.#unexpected();
    return syntax;
  }

  #nested(read: () => Syntax): Syntax {
    if (++this.#nesting > MAX_NESTING) throw unsupported(`An expression more than ${MAX_NESTING} levels deep`);
    const syntax = read();
    this.#nesting--;
    return syntax;
  }

  #expression(): Syntax {
    return this.#nested(() => {
      const first = this.#binary(0);
      if (!this.grammar.isJava || !this.#take("?")) return first;
      const then = this.#expression();
      this.#expect(":");
      return { kind: "operator", text: "?", operands: [first, then, this.#expression()] };
    });
  }

  #binary(level: number): Syntax {
    const signs = this.grammar.levels[level];
    if (!signs) return this.#unary();
    let left = this.#binary(level + 1);
    for (let text; (text = this.#take(...signs));) {
      left = { kind: "operator", text, operands: [left, this.#binary(level + 1)] };
    }
    return left;
  }

  #unary(): Syntax {
    const text = this.#take(...this.grammar.prefixes) ?? this.#cast();
    if (text) {
      return {
        kind: "operator",
        text,
        operands: [this.#nested(() => this.#binary(this.grammar.prefixLevel ?? Infinity))],
      };
    }
    let value = this.#primary();
    while (this.#take(this.grammar.isJava ? "." : "%")) {
      value = this.grammar.isJava ? this.#member(value) : { kind: "operator", text: "%", operands: [value] };
    }
    return value;
  }

  #cast(): string | undefined {
    const text = this.tokens.slice(this.#at, this.#at + 3).map((token) => token.kind === "text" ? "" : token.text).join(
      "",
    );
    if (!this.grammar.isJava || !/^\(.*\)$/.test(text) || !CAST_TYPES.test(text.slice(1, -1))) return undefined;
    this.#at += 3;
    return text;
  }

  /** Names with dots between them are one name. */
  #member(target: Syntax): Syntax {
    const text = this.#name();
    if (this.#take("(")) return { kind: "method", text, target, operands: this.#operands() };
    if (target.kind !== "name") throw unsupported(`The member ${text}`);
    return { kind: "name", text: `${target.text}.${text}` };
  }

  #primary(): Syntax {
    if (this.#take("(")) {
      const inner = this.#expression();
      this.#expect(")");
      return inner;
    }
    const token = this.tokens[this.#at];
    if (!token || token.kind === "sign") throw this.#unexpected();
    this.#at++;
    let { text } = token;
    if (token.kind !== "name") return { kind: token.kind, text };
    if (this.grammar.isJava && text === "new") {
      text = `new ${this.#name()}`;
      while (this.#take(".")) text += `.${this.#name()}`;
    }
    return this.#take("(") ? { kind: "call", text, operands: this.#operands() } : { kind: "name", text };
  }

  #operands(): Syntax[] {
    const operands: Syntax[] = [];
    if (this.#take(")")) return operands;
    do operands.push(this.#expression()); while (this.#take(this.grammar.separator));
    this.#expect(")");
    return operands;
  }

  #name(): string {
    if (this.tokens[this.#at]?.kind !== "name") throw this.#unexpected();
    return this.tokens[this.#at++].text;
  }

  #take(...signs: string[]): string | undefined {
    const token = this.tokens[this.#at];
    if (token?.kind !== "sign" || !signs.includes(token.text)) return undefined;
    this.#at++;
    return token.text;
  }

  #expect(sign: string): void {
    if (!this.#take(sign)) throw this.#unexpected();
  }

  #unexpected(): SamovarError {
    const token = this.tokens[this.#at];
    return token
      ? unsupported(`The syntax at ${quoted(token.text)}`)
      : new SamovarError("syntax_error", "The expression ends too soon");
  }
}
