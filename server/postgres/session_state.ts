import { quoted } from "../../engine/errors.ts";
import type { Field } from "../../engine/types.ts";
import type { BoundValue } from "../../services/api.ts";
import type { Command } from "./commands.ts";
import { overLimit, PostgresError } from "./errors.ts";
import { POSTGRES_LIMITS } from "./limits.ts";
import type { RowSource } from "./row_source.ts";
import type { Formats } from "./rows.ts";
import type { Settings } from "./settings.ts";

export interface PreparedStatement {
  /** None for empty text. */
  readonly command?: Command;
  readonly characters: number;
  /** For each value, the type that the client gave or that was worked out; 0 until then. */
  types: readonly number[];
  /** Those that the client gave. */
  readonly givenTypes: readonly number[];
  /** The columns that the client was last told of, by which it may read later results. */
  described?: readonly Field[];
}

/** A statement with its values, or a cursor. */
export interface Portal {
  readonly command?: Command;
  readonly values: readonly BoundValue[];
  readonly formats: Formats;
  readonly rows?: RowSource;
  readonly statement?: PreparedStatement;
  /** It outlives a commit. */
  readonly holds?: boolean;
}

/** What a rollback goes back to. */
interface Mark {
  readonly name?: string;
  readonly settings: Settings;
  readonly portalsOpened: number;
}

/** A connection's settings, statements and portals, and what transactions do to them. */
export class SessionState {
  /** As ReadyForQuery has it: idle, in a transaction, or in a failed one. */
  status: "I" | "T" | "E" = "I";
  readonly #statements = new Map<string, PreparedStatement>();
  readonly #portals = new Map<string, { readonly portal: Portal; readonly number: number }>();
  #statementCharacters = 0;
  #portalsOpened = 0;
  /** The start of the transaction, then its savepoints. Outside BEGIN, each run of messages is a transaction. */
  #marks: Mark[];

  constructor(public settings: Settings) {
    this.#marks = [this.#mark()];
  }

  get hasRunningQuery(): boolean {
    return this.#portals.values().some(({ portal }) => portal.rows?.isRunning);
  }

  statement(name: string): PreparedStatement {
    const statement = this.#statements.get(name);
    if (statement) return statement;
    throw new PostgresError("invalid_sql_statement_name", `There is no prepared statement ${quoted(name)}`);
  }

  addStatement(name: string, statement: PreparedStatement): void {
    const { statements, statementCharacters } = POSTGRES_LIMITS;
    if (this.#statements.has(name)) {
      throw new PostgresError("duplicate_prepared_statement", `The prepared statement ${quoted(name)} already exists`);
    }
    if (isFull(this.#statements, name, statements)) throw overLimit(statements, "prepared statements");
    if (name !== "" && this.#statementCharacters + statement.characters > statementCharacters) {
      throw overLimit(statementCharacters, "characters of prepared statements");
    }
    this.#statements.set(name, statement);
    this.#statementCharacters += statement.characters;
  }

  closeStatement(name: string): void {
    this.#statementCharacters -= this.#statements.get(name)?.characters ?? 0;
    this.#statements.delete(name);
  }

  closeNamedStatements(): void {
    for (const name of this.#statements.keys()) if (name !== "") this.closeStatement(name);
  }

  portal(name: string): Portal {
    const entry = this.#portals.get(name);
    if (entry) return entry.portal;
    throw new PostgresError("invalid_cursor_name", `There is no portal or cursor ${quoted(name)}`);
  }

  addPortal(name: string, portal: Portal): void {
    if (this.#portals.has(name)) {
      throw new PostgresError("duplicate_cursor", `The portal or cursor ${quoted(name)} already exists`);
    }
    if (isFull(this.#portals, name, POSTGRES_LIMITS.portals)) {
      throw overLimit(POSTGRES_LIMITS.portals, "portals and cursors");
    }
    this.#portals.set(name, { portal, number: this.#portalsOpened++ });
  }

  closePortal(name: string): void {
    this.#portals.get(name)?.portal.rows?.close();
    this.#portals.delete(name);
  }

  closePortals(closes: (portal: Portal, number: number) => boolean = () => true): void {
    for (const [name, { portal, number }] of this.#portals) if (closes(portal, number)) this.closePortal(name);
  }

  commit(): void {
    this.closePortals(({ holds }) => !holds);
    this.settings = this.settings.afterTransaction();
    this.status = "I";
    this.#marks = [this.#mark()];
  }

  rollback(): void {
    this.#returnTo(0);
    this.commit();
  }

  /** A statement has failed. */
  fail(): void {
    if (this.status === "I") return this.rollback();
    this.#returnTo(this.#marks.length - 1);
    this.status = "E";
  }

  savepoint(name: string): void {
    if (this.#marks.length > POSTGRES_LIMITS.savepoints) throw overLimit(POSTGRES_LIMITS.savepoints, "savepoints");
    this.#marks.push(this.#mark(name));
  }

  release(name: string): void {
    this.#marks.length = this.#indexOf(name);
  }

  rollbackTo(name: string): void {
    this.#returnTo(this.#indexOf(name));
    this.status = "T";
  }

  #returnTo(index: number): void {
    const { settings, portalsOpened } = this.#marks[index];
    this.#marks.length = index + 1;
    this.settings = settings;
    this.closePortals((_, number) => number >= portalsOpened);
  }

  #indexOf(name: string): number {
    const index = this.#marks.findLastIndex((mark) => mark.name === name);
    if (index >= 0) return index;
    throw new PostgresError("invalid_savepoint_specification", `There is no savepoint ${quoted(name)}`);
  }

  #mark(name?: string): Mark {
    return { name, settings: this.settings, portalsOpened: this.#portalsOpened };
  }
}

/** The unnamed one always has room, since closing the others may need it. */
function isFull(named: ReadonlyMap<string, unknown>, name: string, limit: number): boolean {
  return name !== "" && named.size - Number(named.has("")) >= limit;
}
