import type { Type } from "../../engine/types.ts";
import { type Sql, sql } from "./database.ts";
import { isBlank } from "./scanner.ts";
import { render, type Template } from "./template.ts";

const AFTER_TABLES = /^(WHERE|GROUP|HAVING|WINDOW|ORDER|LIMIT|UNION|INTERSECT|EXCEPT)$/;

/** A query of one expression over the tables that the piece at `at` can see. Describing it tells the type. */
export function probeAt(template: Template, at: number, expression: string): Sql | undefined {
  let select = at;
  for (let depth = template[at].depth; select >= 0; select--) {
    depth = Math.min(depth, template[select].depth);
    if (template[select].keyword === "SELECT" && template[select].depth === depth) break;
  }
  if (select < 0) return undefined;
  const { depth } = template[select];
  const next = (start: number, keyword: RegExp): number => {
    const found = template.findIndex((piece, i) =>
      i > start && (piece.depth < depth || (piece.depth === depth && keyword.test(piece.keyword)))
    );
    return found < 0 ? template.length : found;
  };
  const from = next(select, /^FROM$/);
  const tables = render(template.slice(from, next(from, AFTER_TABLES)));
  return sql`${render(withClauseBefore(template, select))} SELECT (${expression}\n) ${tables}`;
}

/** The statement's WITH clause, as far as it is complete before `end`. */
function withClauseBefore(template: Template, end: number): Template {
  const outer = template.map((piece, at) => ({ ...piece, at })).filter((piece) => piece.depth === 0 && !isBlank(piece));
  if (outer[0].keyword !== "WITH") return [];
  const body = outer.findIndex(({ keyword }) => keyword === "SELECT");
  const last = outer.findLast(({ keyword, at }, i) =>
    keyword === ")" && at < end && i < body && (i + 1 === body || outer[i + 1].keyword === ",")
  );
  return template.slice(0, last ? last.at + 1 : 0);
}

export function hasKeyword(template: Template, keywords: RegExp): boolean {
  return template.some(({ keyword }) => keywords.test(keyword));
}

/** The type of a column such as `sum(qty) AS total`, for when there is no value to tell it by. */
export function guessType(template: Template, name: string): Type | undefined {
  const pieces = template.filter((piece) => !isBlank(piece) && piece.keyword !== "AS");
  const alias = pieces.findIndex(({ text }, i) =>
    text.replace(/^["`[]|["`\]]$/g, "") === name && pieces[i - 1]?.text === ")"
  );
  const open = pieces.findLastIndex(({ text, depth }, i) => i < alias && text === "(" && depth === pieces[alias].depth);
  let word = alias < 0 ? name.split("(")[0].toUpperCase() : pieces[open - 1]?.keyword ?? "";
  if (word === "CAST" && alias >= 0) word = pieces[alias - 2].keyword;
  if (/^(COUNT|LENGTH|INSTR|UNIXEPOCH|INT|INTEGER)$/.test(word)) return "integer";
  return /^(SUM|TOTAL|AVG|ROUND|ABS|JULIANDAY|REAL)$/.test(word) ? "number" : undefined;
}
