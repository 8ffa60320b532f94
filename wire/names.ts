/** Words that need double quotes to name a column or table. */
export const RESERVED: ReadonlySet<string> = new Set(
  ("all and as between case cast distinct else except false from group having in intersect is join like not null " +
    "on or order select then true union using when where with").split(" "),
);

/** Bare, these may be read as calls of functions. */
const CALLS = /^(?:current_(?:catalog|date|role|schema|timestamp|user)|session_user)$/;

/** A name as SQL writes it. */
export function quoteName(name: string): string {
  return /^[a-z_][a-z\d_]*$/.test(name) && !RESERVED.has(name) && !CALLS.test(name)
    ? name
    : `"${name.replaceAll('"', '""')}"`;
}
