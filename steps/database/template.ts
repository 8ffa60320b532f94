import { quoted, SamovarError } from "../../engine/errors.ts";
import type { PrepareContext } from "../../engine/step.ts";
import { expandVariables } from "../../engine/variables.ts";
import { bound, type Dialect, type Sql, sql } from "./database.ts";
import { pasted, requireNumber } from "./pasting.ts";
import { isBlank, MARK, MARKED, scan, splitStatements, type Token } from "./scanner.ts";

/** A token and what is sent for it: SQL, a filter parameter's condition, or a row's value for a `?`. */
export type Piece = Token & { readonly sql: Sql; readonly filter?: string; readonly placeholder?: number };

/** One of the author's statements, with its parameters bound. */
export type Template = readonly Piece[];

/** The statements of the step's `sql` option. With `placeholders`, each `?` stands for a value of a row. */
export function readTemplates(
  options: { readonly sql: string; readonly variables: "bind" | "paste" },
  dialect: Dialect,
  own: PrepareContext,
  placeholders: number | "any" = 0,
): Template[] {
  return own.within(["sql"], () => {
    const pastes = options.variables === "paste";
    const { text, context } = pastes ? pasted(options.sql, own) : { text: options.sql, context: own };
    const tokens = scan(markParameters(text, context), dialect.lexicon);
    for (const { kind, text } of pastes ? tokens : []) {
      for (const [, name] of kind === "word" || kind === "identifier" ? text.matchAll(MARKED) : []) {
        if (!context.filterParameters.has(name)) requireNumber(name, context.variable(name)!);
      }
    }
    let found = 0;
    const templates = splitStatements(tokens).map((tokens) =>
      bindTokens(tokens, dialect, context).map((piece) =>
        placeholders !== 0 && piece.keyword === "?" ? { ...piece, placeholder: found++ } : piece
      )
    );
    if (templates.length === 0) throw invalid("There is no statement here");
    if (placeholders !== "any" && found !== placeholders) {
      throw invalid(`The SQL needs one ? for each of "fields": ${placeholders}, not ${found}`);
    }
    return templates;
  });
}

export function placeholdersIn(template: Template): number {
  return template.filter(({ placeholder }) => placeholder !== undefined).length;
}

/** Each filter parameter is true unless `fill` gives something for it. */
export function render(template: Template, fill?: (piece: Piece) => Sql | undefined): Sql {
  return template.flatMap((piece) => fill?.(piece) ?? piece.sql);
}

/** Expands the author's variables, and leaves each parameter's name between marks. */
export function markParameters(text: string, context: PrepareContext): string {
  return expandVariables(withoutMarks(text), (name) => {
    if (context.isParameter(name) || context.filterParameters.has(name)) return MARK + name + MARK;
    const value = context.variable(name);
    return value && withoutMarks(value);
  });
}

function withoutMarks(text: string): string {
  if (text.includes(MARK)) throw invalid("A query cannot hold the NUL character");
  return text;
}

function bindTokens(tokens: readonly Token[], dialect: Dialect, context: PrepareContext): Piece[] {
  const { lexicon } = dialect;
  const pieces: Piece[] = [];
  tokens.forEach((token, at) => {
    const { kind, text } = token;
    if (kind === "symbol" && `'"\``.includes(text)) throw invalid(`A ${text} is never closed`);
    const names = Array.from(text.matchAll(MARKED), ([, name]) => name);
    if (names.length === 0 || kind === "comment") return pieces.push({ ...token, sql: [text.replace(MARKED, "$1")] });
    const isBare = kind === "word" && text === MARK + names[0] + MARK;
    const filter = names.find((name) => context.filterParameters.has(name));
    if (filter !== undefined) {
      if (isBare) return pieces.push({ ...token, sql: ["(1 = 1)"], filter });
      throw invalid(`The parameter ${quoted(filter)} stands for a condition, so it must stand alone, outside quotes`);
    }
    const before = pieces.findLastIndex((piece) => !isBlank(piece));
    const previous = pieces[before]?.keyword ?? "", next = tokens.slice(at + 1).find((later) => !isBlank(later));
    const isName = /^(JOIN|INTO|UPDATE|TABLE|BY|\.)$/.test(previous) || next?.keyword === "." ||
      (previous === "FROM" && token.depth === 0 &&
        pieces.findLast((p, i) => i < before && !isBlank(p))?.keyword !== "DISTINCT");
    if (kind !== "string" && (!isBare || isName)) {
      throw invalid(
        `The parameter ${quoted(names[0])} is a value, so it cannot be a name or part of one; ` +
          "for that, use a variable from samovar.yaml or --var",
      );
    }
    // Refuses, as the caller's fault, a value that this database cannot be sent.
    for (const name of names) dialect.encode(context.variable(name) ?? "", "string", context.timeZone);
    let value: Sql;
    if (names.some((name) => context.variable(name) === null)) value = bound(null);
    else if (isBare) value = bound(dialect.bareParameter(context.variable(names[0])!));
    else value = bound(fillString(text, names, dialect, context));
    if (!isBare && Object.hasOwn(lexicon.literalTypes, previous)) {
      pieces.length = before;
      const unit = previous === "INTERVAL" && /^(YEAR|MONTH|DAY|HOUR|MINUTE|SECOND)$/.test(next?.keyword ?? "");
      if (unit) throw invalid("Write the interval's unit inside its quotes, as in INTERVAL '${N} days'");
      value = sql`CAST(${value} AS ${lexicon.literalTypes[previous]})`;
    } else if (next?.keyword === "IS") value = sql`${value}${lexicon.asText ?? ""}`;
    pieces.push({ ...token, sql: value });
  });
  return pieces;
}

/** The whole string is one value. Its own escapes are read first, so that none applies to a parameter's text. */
function fillString(token: string, names: readonly string[], { lexicon }: Dialect, context: PrepareContext): string {
  const slot = `\uffff${crypto.randomUUID()}`;
  let used = 0;
  return lexicon.unquote(token.replace(MARKED, slot)).replaceAll(slot, () => context.variable(names[used++])!);
}

function invalid(message: string): SamovarError {
  return new SamovarError("invalid_definition", message);
}
