// Java's regular expressions in RE2's syntax, with their meaning kept.
import { quoted, SamovarError } from "../errors.ts";

const LINE_ENDS = String.raw`\n\r\x{85}\x{2028}\x{2029}`;
const CLASSES: Readonly<Record<string, string>> = {
  s: "[:space:]",
  S: "[:^space:]",
  h: String.raw` \t\x{a0}\x{1680}\x{180e}\x{2000}-\x{200a}\x{202f}\x{205f}\x{3000}`,
  v: String.raw`\x0b\f${LINE_ENDS}`,
};
const POSIX = /^(?:Lower|Upper|ASCII|Alpha|Digit|Alnum|Punct|Graph|Print|Blank|Cntrl|XDigit|Space)$/;
const CONTROLS: Readonly<Record<string, string>> = { t: "\t", n: "\n", r: "\r", f: "\f", a: "\x07", e: "\x1b" };
const TOKEN = /\\(?:[pP](?:\{[^}]*\}|.)|x\{\w+\}|x\w\w|u[dD][89abAB]\w\w\\u\w{4}|u\w{4}|0[0-3]?[0-7]{1,2}|c.|.)|./gsu;
const GROUP_START = /^\((?:\?(?:<([a-zA-Z][a-zA-Z\d]*)>|([a-zA-Z]*)(?:-([a-zA-Z]*))?([:)])))?/;

export interface TranslatedPattern {
  readonly source: string;
  /** For each of Java's groups from 0, its number in `source`. */
  readonly groups: readonly number[];
  readonly names: ReadonlyMap<string, number>;
  /** The groups that hold a last line end, which `$` matches before and which is no part of the match. */
  readonly lastLineEnds: readonly number[];
  /** It has `^` or `$` for each line, where RE2 knows only the line feed. */
  readonly mindsLines: boolean;
  readonly mindsWords: boolean;
}

/** `isWhole` says that it must match a whole text. Throws `not_supported` for what RE2 cannot do. */
export function translatePattern(pattern: string, isWhole: boolean): TranslatedPattern {
  return new Translation(pattern, isWhole);
}

/** A pattern that matches just this text. */
export function literalPattern(text: string): string {
  return text.replace(/[\\^$.|?*+()[\]{}]/g, "\\$&");
}

class Translation implements TranslatedPattern {
  source = "";
  readonly groups = [0];
  readonly names = new Map<string, number>();
  readonly lastLineEnds: number[] = [];
  mindsLines = false;
  mindsWords = false;
  readonly #tokens: string[];
  #at = 0;
  /** Those of each open group. */
  readonly #flags = [new Set<string>()];

  constructor(private readonly pattern: string, private readonly isWhole: boolean) {
    const unquoted = pattern.replace(
      /\\Q(.*?)(?:\\E|$)|\\./gs,
      (escape, text?: string) => text?.replace(/[^\w\u0080-\uffff]/g, "\\$&") ?? escape,
    );
    this.#tokens = unquoted.match(TOKEN) ?? [];
    for (let token = this.#next(); token !== undefined; token = this.#next()) this.source += this.#piece(token);
  }

  #has(flag: string): boolean {
    return this.#flags.at(-1)!.has(flag);
  }

  #next(): string | undefined {
    const token = this.#peek();
    this.#at++;
    return token;
  }

  #peek(): string | undefined {
    while (this.#has("x") && /^[ \t-\r#]$/.test(this.#tokens[this.#at] ?? "")) {
      this.#at = this.#tokens[this.#at] === "#" ? this.#tokens.indexOf("\n", this.#at) + 1 || Infinity : this.#at + 1;
    }
    return this.#tokens[this.#at];
  }

  #refusal(what: string): SamovarError {
    return new SamovarError(
      "not_supported",
      `${what} in the regular expression ${quoted(this.pattern)} is not supported`,
    );
  }

  #piece(token: string): string {
    switch (token) {
      case "(":
        return this.#group();
      case ")":
        if (this.#flags.length > 1) this.#flags.pop();
        return token;
      case "[":
        return this.#folded(this.#class());
      case ".":
        return this.#has("s") ? "(?s:.)" : this.#has("d") ? "." : `[^${LINE_ENDS}]`;
      case "^":
      case "$":
        this.mindsLines ||= this.#has("m");
        return this.#has("m") ? `(?m:${token})` : token === "^" ? token : this.#end();
      case "\\Z":
        return this.#end();
      case "\\b":
      case "\\B":
        this.mindsWords = true;
        return token;
      case "\\R":
        return String.raw`(?:\r\n|[${CLASSES.v}])`;
      case "|":
      case "\\A":
      case "\\z":
        return token;
      case "{":
      case "*":
      case "+":
      case "?":
        return this.#repeat(token);
    }
    const character = characterOf(token);
    if (character === undefined) return `[${this.#namedClass(token)}]`;
    const range = this.#range(character, character);
    return this.#folded(range === spelled(character) ? range : `[${range}]`);
  }

  #repeat(token: string): string {
    while (token[0] === "{" && !token.endsWith("}") && this.#peek() !== undefined) token += this.#next();
    if (!/^(?:[*+?]|\{\d+,?\d*\})$/.test(token)) throw this.#refusal("A { that repeats nothing");
    if (this.#peek() === "+") throw this.#refusal("A possessive repeat");
    return token;
  }

  #end(): string {
    if (!["|", ")", undefined].includes(this.#peek())) throw this.#refusal("More after a $");
    if (this.isWhole) return "\\z";
    this.lastLineEnds.push(this.groups.length + this.lastLineEnds.length);
    return String.raw`(${this.#has("d") ? "\\n" : `\\r\\n|[${LINE_ENDS}]`})?\z`;
  }

  #group(): string {
    const [start, name, on = "", off = "", end] = GROUP_START.exec(
      this.#tokens.slice(this.#at - 1, this.#at + 100).join(""),
    )!;
    if (start === "(" && this.#peek() === "?") throw this.#refusal("Look-around or an atomic group");
    if (/[^idmsux]/.test(on + off)) throw this.#refusal(`The flag in ${start}`);
    this.#at += start.length - 1;
    const flags = this.#flags.at(-1)!.union(new Set(on)).difference(new Set(off));
    if (end === ")") this.#flags.pop();
    this.#flags.push(flags);
    if (end) return end === ":" ? "(?:" : "";
    if (name) this.names.set(name, this.groups.length);
    this.groups.push(this.groups.length + this.lastLineEnds.length);
    return "(";
  }

  #class(): string {
    const negation = this.#tokens[this.#at] === "^" ? this.#next() : "";
    let members = "";
    for (let token = this.#next(); token !== "]" || members === ""; token = this.#next()) {
      if (token === undefined) throw this.#refusal("A [ that is not closed");
      if (token === "&" && this.#peek() === "&") throw this.#refusal("An intersection of classes");
      if (token === "[") {
        if (negation || this.#peek() === "^") throw this.#refusal("A negated class with another inside or around it");
        members += this.#class().slice(1, -1);
        continue;
      }
      const first = characterOf(token), last = this.#tokens[this.#at + 1] ?? "]";
      if (first === undefined) members += this.#namedClass(token);
      else if (this.#peek() !== "-" || last === "]" || last === "[") members += this.#range(first, first);
      else {
        this.#at += 2;
        members += this.#range(first, characterOf(last) ?? 0);
      }
    }
    return `[${negation}${members}]`;
  }

  /** Without the flag `u`, Java ignores the case of ASCII letters only. */
  #range(first: number, last: number): string {
    const span = (from: number, to: number): string => from === to ? spelled(from) : `${spelled(from)}-${spelled(to)}`;
    let members = span(first, last);
    for (const [a, shift] of this.#has("i") ? [[65, 32], [97, -32]] : []) {
      const from = Math.max(first, a), to = Math.min(last, a + 25);
      if (from <= to) members += span(from + shift, to + shift);
    }
    return members;
  }

  #folded(piece: string): string {
    return this.#has("i") && this.#has("u") ? `(?i:${piece})` : piece;
  }

  #namedClass(token: string): string {
    const letter = token[1], name = token.slice(2).replace(/[{}]/g, "");
    if ("dDwW".includes(letter)) return token;
    if (letter in CLASSES) return CLASSES[letter];
    if (/[1-9k]/.test(letter)) throw this.#refusal("A back-reference");
    const dependsOnVersion = this.#has("i") && /^(?:Is)?(?:Lower|Upper|L[lut])$/.test(name);
    if (/p/i.test(letter) && !dependsOnVersion) {
      if (POSIX.test(name)) return `[:${letter === "P" ? "^" : ""}${name.toLowerCase()}:]`;
      const known = /^(?:Is)?([LMNPSZ][a-z]?|C[cfo])$|^Is(Latin|Greek|Cyrillic|Han|Arabic|Hebrew|Thai)$/.exec(name);
      if (known) return `\\${letter}{${known[1] ?? known[2]}}`;
    }
    throw this.#refusal(token);
  }
}

/** The code point that a token stands for, if it stands for one. */
function characterOf(token: string): number | undefined {
  if (token[0] !== "\\" || token.length === 1) return token.codePointAt(0);
  const letter = token[1], rest = token.slice(2);
  if (!/[a-z\d]/i.test(letter)) return token.codePointAt(1);
  if (letter in CONTROLS) return CONTROLS[letter].charCodeAt(0);
  if (rest === "") return undefined;
  if (letter === "c") return rest.charCodeAt(0) ^ 64;
  if (letter === "0") return parseInt(rest, 8);
  if (letter === "x") return parseInt(rest.replace("{", ""), 16);
  if (letter === "u") return String.fromCharCode(...rest.split("\\u").map((unit) => parseInt(unit, 16))).codePointAt(0);
}

function spelled(character: number): string {
  return `\\x{${character.toString(16)}}`;
}
