import { Cursor } from "../../sql/parser/cursor.ts";
import { Source } from "../../sql/source.ts";
import { type Excerpt, PostgresError } from "./errors.ts";
import { type Assignment, parseSet, parseSettingName, parseTransactionModes } from "./setting_syntax.ts";

export interface Query extends Excerpt {
  readonly kind: "query";
  /** The highest position of a placeholder. */
  readonly valueCount: number;
}

/** A statement. An absent `name` stands for ALL. */
export type Command =
  | Query
  | { readonly kind: "set" | "reset" | "begin"; readonly assignments: readonly Assignment[]; readonly tag: string }
  | { readonly kind: "commit" | "rollback"; readonly chains: boolean }
  | { readonly kind: "savepoint" | "release" | "rollback-to"; readonly name: string }
  | { readonly kind: "show" | "deallocate" | "close"; readonly name?: string }
  | { readonly kind: "declare"; readonly name: string; readonly holds: boolean; readonly query: Query }
  | { readonly kind: "fetch" | "move"; readonly name: string; readonly count: number }
  | { readonly kind: "reset-all" | "discard-all" }
  /** It undoes what cannot be done here. */
  | { readonly kind: "nothing"; readonly tag: string }
  | { readonly kind: "refused"; readonly error: PostgresError };

const WRITES = new Set(
  ("alter analyze cluster comment create delete drop grant import insert merge reassign refresh reindex revoke " +
    "truncate update vacuum").split(" "),
);
const UNSUPPORTED = new Set("call checkpoint copy do execute listen load lock notify prepare".split(" "));

/** The statements of the text, without the empty ones. Queries are only marked out; the planner reads them. */
export function parseCommands(text: string): Command[] {
  const cursor = new Cursor(new Source(text)), commands: Command[] = [];
  while (cursor.peek().kind !== "end") {
    if (cursor.accept(";")) continue;
    commands.push(parseCommand(cursor));
    if (!seesEnd(cursor)) cursor.expectEnd("statement");
  }
  return commands;
}

function parseCommand(cursor: Cursor): Command {
  const { key } = cursor.peek();
  if (WRITES.has(key) || UNSUPPORTED.has(key)) {
    parseRest(cursor);
    const error = WRITES.has(key)
      ? new PostgresError("read_only_sql_transaction", `Cannot run ${key.toUpperCase()}: Samovar's SQL only reads`)
      : new PostgresError("feature_not_supported", `${key.toUpperCase()} is not supported`);
    return { kind: "refused", error };
  }
  return parseTransactionCommand(cursor) ?? parseSettingCommand(cursor) ?? parseCursorCommand(cursor) ??
    parseCleaning(cursor) ?? parseRest(cursor);
}

function parseTransactionCommand(cursor: Cursor): Command | undefined {
  if (cursor.accept("start", "transaction")) {
    return { kind: "begin", assignments: parseTransactionModes(cursor), tag: "START TRANSACTION" };
  }
  if (cursor.accept("savepoint")) return { kind: "savepoint", name: parseName(cursor) };
  if (cursor.accept("release")) return { kind: "release", name: parseName(cursor, "savepoint") };
  const word = cursor.acceptOneOf("begin", "commit", "end", "rollback", "abort");
  if (!word) return undefined;
  cursor.acceptOneOf("work", "transaction");
  if (word === "begin") return { kind: "begin", assignments: parseTransactionModes(cursor), tag: "BEGIN" };
  if (word === "rollback" && cursor.accept("to")) return { kind: "rollback-to", name: parseName(cursor, "savepoint") };
  const chains = !cursor.accept("and", "no", "chain") && cursor.accept("and", "chain");
  return { kind: word === "commit" || word === "end" ? "commit" : "rollback", chains };
}

function parseSettingCommand(cursor: Cursor): Command | undefined {
  if (cursor.accept("set")) return { kind: "set", assignments: parseSet(cursor), tag: "SET" };
  if (cursor.accept("show")) return { kind: "show", name: cursor.accept("all") ? undefined : parseSettingName(cursor) };
  if (!cursor.accept("reset")) return undefined;
  if (cursor.accept("all")) return { kind: "reset-all" };
  return { kind: "reset", assignments: [{ name: parseSettingName(cursor) }], tag: "RESET" };
}

function parseCursorCommand(cursor: Cursor): Command | undefined {
  const kind = cursor.acceptOneOf("declare", "fetch", "move", "close");
  if (!kind) return undefined;
  if (kind === "close") return { kind, name: cursor.accept("all") ? undefined : parseName(cursor) };
  if (kind === "declare") {
    const name = parseName(cursor);
    while (cursor.accept("no", "scroll") || cursor.acceptOneOf("insensitive", "asensitive"));
    refuseAny(cursor, "A cursor that is BINARY or can SCROLL", "binary", "scroll");
    cursor.expect("cursor");
    const holds = !cursor.accept("without", "hold") && cursor.accept("with", "hold");
    cursor.expect("for");
    return { kind, name, holds, query: parseRest(cursor) };
  }
  refuseAny(cursor, "Any direction but FORWARD", "prior", "first", "last", "absolute", "relative", "backward", "-");
  cursor.acceptOneOf("next", "forward");
  const isCounted = /^\d+$/.test(cursor.source.slice(cursor.peek()));
  const count = isCounted ? Number(cursor.next().text) : cursor.accept("all") ? Infinity : 1;
  cursor.acceptOneOf("from", "in");
  return { kind, count, name: parseName(cursor) };
}

function parseCleaning(cursor: Cursor): Command | undefined {
  if (cursor.accept("deallocate")) {
    cursor.accept("prepare");
    return { kind: "deallocate", name: cursor.accept("all") ? undefined : parseName(cursor) };
  }
  if (cursor.accept("unlisten")) {
    if (!cursor.accept("*")) parseName(cursor);
    return { kind: "nothing", tag: "UNLISTEN" };
  }
  if (!cursor.accept("discard")) return undefined;
  const what = cursor.expectOneOf("all", "plans", "sequences", "temp", "temporary").replace("orary", "");
  return what === "all" ? { kind: "discard-all" } : { kind: "nothing", tag: `DISCARD ${what.toUpperCase()}` };
}

function parseRest(cursor: Cursor): Query {
  if (seesEnd(cursor)) cursor.fail("a query");
  const first = cursor.peek(), { source } = cursor;
  let valueCount = 0, unnumbered = 0;
  while (!seesEnd(cursor)) {
    const { kind, text } = cursor.next();
    if (kind === "placeholder") valueCount = Math.max(valueCount, text === "?" ? ++unnumbered : Number(text.slice(1)));
  }
  return { kind: "query", sql: source.slice(cursor.since(first)), whole: source.text, start: first.start, valueCount };
}

/** In lower case, unless it is quoted. */
function parseName(cursor: Cursor, optionalWord?: string): string {
  if (optionalWord) cursor.accept(optionalWord);
  const { key } = cursor.peek(), name = cursor.name("a name");
  return key || name;
}

function refuseAny(cursor: Cursor, feature: string, ...keys: string[]): void {
  if (keys.includes(cursor.peek().key)) throw cursor.source.unsupported(feature, cursor.peek());
}

function seesEnd(cursor: Cursor): boolean {
  return cursor.peek().kind === "end" || cursor.sees(";");
}
