import type { TypeSyntax } from "../syntax.ts";
import type { Cursor } from "./cursor.ts";

const SECOND_WORDS = new Map([["double", "precision"], ["character", "varying"], ["char", "varying"], [
  "signed",
  "integer",
]]);

export function parseType(cursor: Cursor): TypeSyntax {
  const first = cursor.peek();
  cursor.accept("pg_catalog", ".");
  let name = cursor.name("a type").toLowerCase();
  // In quotes it is the type of the catalog's one-letter codes.
  if (name === "char" && cursor.source.slice(cursor.since(first)).endsWith('"')) name = "text";
  const second = SECOND_WORDS.get(name);
  if (second && cursor.accept(second)) name += ` ${second}`;
  const modifiers = cursor.sees("(") ? cursor.parenthesized(() => cursor.list(parseModifier)) : [];
  for (const word of ["with", "without"]) if (cursor.accept(word, "time", "zone")) name += ` ${word} time zone`;
  if (cursor.accept("[", "]")) name += "[]";
  return { name, modifiers, ...cursor.since(first) };
}

/** Whether a literal such as `DATE '…'` or `TIMESTAMP WITH TIME ZONE '…'` comes next. */
export function seesTypedLiteral(cursor: Cursor): boolean {
  const { key } = cursor.peek(), second = cursor.peek(1);
  if (second.kind === "string" || SECOND_WORDS.get(key) === second.key) return true;
  return key === "timestamp" && (second.key === "with" || second.key === "without") && cursor.peek(2).key === "time";
}

function parseModifier(cursor: Cursor): number {
  const { kind, text } = cursor.peek();
  return kind === "number" && /^\d{1,9}$/.test(text) ? Number(cursor.next().text) : cursor.fail("a whole number");
}
