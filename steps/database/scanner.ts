/** How a dialect writes the things within which nothing else counts. Each is the source of a regular expression. */
export interface Lexicon {
  readonly comment: string;
  readonly string: string;
  readonly identifier: string;
  readonly nestedComments?: boolean;
  /** The value that a string token stands for. */
  unquote(token: string): string;
  /** The types that may precede a string, as in `DATE '2026-03-29'`, with their names in a CAST. */
  readonly literalTypes: Readonly<Record<string, string>>;
  /** What a value needs after it where nothing else gives it a type. */
  readonly asText?: string;
}

export interface Token {
  readonly kind: typeof KINDS[number];
  readonly text: string;
  /** A word in capitals, a symbol, or else nothing. */
  readonly keyword: string;
  /** How many parentheses enclose it. A parenthesis is outside its own pair. */
  readonly depth: number;
}

const KINDS = ["space", "comment", "string", "identifier", "word", "symbol"] as const;

/** Encloses a parameter's name in the text to scan. No SQL holds this character. */
export const MARK = "\0";
export const MARKED = /\0([^\0]*)\0/g;

export const QUOTED_STRING = "'(?:[^']|'')*'";
export const QUOTED_NAME = '"(?:[^"]|"")*"';
export const BLOCK_COMMENT = String.raw`/\*[^]*?\*/`;

export function scan(text: string, lexicon: Lexicon): Token[] {
  const word = String.raw`(?:[\w$\u0080-\uffff]|\0[^\0]*\0)+`;
  const sources = [String.raw`\s+`, lexicon.comment, lexicon.string, lexicon.identifier, word, "[^]"];
  const pattern = new RegExp(sources.map((source, i) => `(?<${KINDS[i]}>${source})`).join("|"), "y");
  const tokens: Token[] = [];
  let depth = 0;
  for (let match; (match = pattern.exec(text));) {
    const groups = match.groups!, kind = KINDS.find((name) => groups[name] !== undefined)!;
    if (lexicon.nestedComments && match[0].startsWith("/*")) pattern.lastIndex = commentEnd(text, match.index);
    const token = text.slice(match.index, pattern.lastIndex);
    if (token === ")") depth--;
    tokens.push({ kind, text: token, keyword: kind === "word" || kind === "symbol" ? token.toUpperCase() : "", depth });
    if (token === "(") depth++;
  }
  return tokens;
}

function commentEnd(text: string, start: number): number {
  let open = 0;
  for (const { 0: mark, index } of text.slice(start).matchAll(/\/\*|\*\//g)) {
    if ((open += mark === "/*" ? 1 : -1) === 0) return start + index + 2;
  }
  return text.length;
}

export function isBlank({ kind }: Token): boolean {
  return kind === "space" || kind === "comment";
}

/** Cuts a script at its semicolons, but for those in the body of a trigger or routine. */
export function splitStatements(tokens: readonly Token[]): Token[][] {
  const statements: Token[][] = [[]];
  let words: string[] = [], blocks = 0;
  for (const token of tokens) {
    const { keyword } = token;
    if (keyword === ";" && blocks <= 0 && token.depth === 0) {
      statements.push([]);
      [words, blocks] = [[], 0];
      continue;
    }
    statements.at(-1)!.push(token);
    if (isBlank(token)) continue;
    if (words[0] === "CREATE" && words.slice(0, 12).some((word) => /^(TRIGGER|PROCEDURE|FUNCTION|EVENT)$/.test(word))) {
      if (words.at(-1) === "END" && /^(IF|LOOP|WHILE|REPEAT)$/.test(keyword)) blocks++;
      else if (keyword === "BEGIN" || (keyword === "CASE" && words.at(-1) !== "END")) blocks++;
      else if (keyword === "END") blocks--;
    }
    words.push(keyword);
  }
  return statements.filter((statement) => !statement.every(isBlank));
}
