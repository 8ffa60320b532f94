import { batchOf } from "../../engine/batch.ts";
import type { Field } from "../../engine/types.ts";
import type { BoundValue, Caller, QueryDescription, QueryRequest } from "../../services/api.ts";
import { unlessAborted } from "../../streaming/unless_aborted.ts";
import type { ServerContext } from "../context.ts";
import type { Command, Query } from "./commands.ts";
import { type Condition, PostgresError, postgresErrorOf } from "./errors.ts";
import { RowSource } from "./row_source.ts";
import type { Portal, SessionState } from "./session_state.ts";
import type { Assignment } from "./setting_syntax.ts";
import { spellingOf } from "./settings.ts";

type Kind = Command["kind"];

const ENDS_FAILURE: readonly Kind[] = ["commit", "rollback", "rollback-to"];
const SNAPSHOT_LEVELS = ["repeatable read", "serializable"];

export interface SessionOptions {
  readonly context: ServerContext;
  readonly caller: Caller;
  readonly state: SessionState;
  warn(warning: PostgresError): void;
}

/** What statements mean, whichever messages bring them. */
export class Session {
  readonly #options: SessionOptions;
  readonly #state: SessionState;

  constructor(options: SessionOptions) {
    this.#options = options;
    this.#state = options.state;
  }

  /** Throws unless the statement may run now. */
  admit(command: Command | undefined): void {
    if (command && this.#state.status === "E" && !ENDS_FAILURE.includes(command.kind)) {
      throw new PostgresError("in_failed_sql_transaction", "The transaction has failed; nothing runs until ROLLBACK");
    }
  }

  /** Its columns, if it gives rows, and its values' types. */
  async describe(
    command: Command | undefined,
    nulls: readonly BoundValue[],
    signal: AbortSignal,
  ): Promise<Partial<QueryDescription>> {
    const { context: { services }, caller } = this.#options, query = queryOf(command);
    if (!query) return { fields: (await this.open(command, nulls, signal))?.fields };
    const description = await this.#plan(query, nulls, signal, (request) => services.describe(request, caller));
    return query === command ? description : { valueTypes: description.valueTypes };
  }

  /** The rows of a statement that gives some. Nothing runs until they are taken. */
  async open(
    command: Command | undefined,
    values: readonly BoundValue[],
    signal: AbortSignal,
  ): Promise<RowSource | undefined> {
    if (command?.kind === "show") return this.#show(command.name);
    const { context: { services }, caller } = this.#options, stop = new AbortController();
    if (command?.kind === "fetch") {
      const cursor = this.#cursor(command.name);
      return new RowSource(cursor.fields, cursor.take(command.count, stop.signal), stop);
    }
    if (command?.kind !== "query") return undefined;
    const result = await this.#plan(command, values, signal, (request) => services.query(request, caller, stop.signal));
    return new RowSource(result.fields, result.batches, stop);
  }

  /** Runs a statement that gives no rows, and returns its tag. `isAlone` unless others came in the same text. */
  async run({ command, values }: Portal, isAlone: boolean, signal: AbortSignal): Promise<string | undefined> {
    const state = this.#state;
    switch (command?.kind) {
      case "begin":
        if (state.status === "T") this.#warn("active_sql_transaction", "A transaction has already begun");
        state.status = "T";
        this.#assign(command.assignments);
        return command.tag;
      case "set":
      case "reset":
        if (isAlone && state.status === "I" && command.assignments.some(({ isLocal }) => isLocal)) {
          this.#warn("no_active_sql_transaction", "Outside a transaction, this SET has no effect");
        }
        this.#assign(command.assignments);
        return command.tag;
      case "reset-all":
        state.settings = state.settings.reset().with(state.settings.transactionModes());
        return "RESET";
      case "commit":
      case "rollback":
        return this.#endTransaction(command.kind === "commit" && state.status !== "E", command.chains);
      case "savepoint":
        this.#requireTransaction("SAVEPOINT").savepoint(command.name);
        return "SAVEPOINT";
      case "release":
        this.#requireTransaction("RELEASE").release(command.name);
        return "RELEASE";
      case "rollback-to":
        this.#requireTransaction("ROLLBACK TO").rollbackTo(command.name);
        return "ROLLBACK";
      case "declare": {
        const { name, holds, query } = command;
        if (isAlone && !holds) this.#requireTransaction("DECLARE");
        state.addPortal(name, {
          command: query,
          values,
          formats: [],
          holds,
          rows: await this.open(query, values, signal),
        });
        return "DECLARE CURSOR";
      }
      case "move": {
        let count = 0;
        for await (const { length } of this.#cursor(command.name).take(command.count, signal)) count += length;
        return `MOVE ${count}`;
      }
      case "close":
        return this.#close(command.name);
      case "deallocate":
        return this.#deallocate(command.name);
      case "discard-all":
        if (state.status !== "I") {
          throw new PostgresError("active_sql_transaction", "DISCARD ALL cannot be in a transaction");
        }
        state.closePortals();
        state.closeNamedStatements();
        state.settings = state.settings.reset();
        return "DISCARD ALL";
      case "nothing":
        return command.tag;
      case "refused":
        throw command.error;
    }
  }

  async #plan<Result>(
    query: Query,
    values: readonly BoundValue[],
    signal: AbortSignal,
    plan: (request: QueryRequest) => Promise<Result>,
  ): Promise<Result> {
    const request = {
      sql: query.sql,
      values: values.slice(0, query.valueCount),
      session: this.#state.settings.session,
    };
    try {
      return await unlessAborted(plan(request), signal);
    } catch (error) {
      throw postgresErrorOf(error, this.#options.context.log, query);
    }
  }

  #show(name: string | undefined): RowSource {
    const { settings } = this.#state;
    const fields = (name ? [spellingOf(name)] : ["name", "setting", "description"])
      .map((name): Field => ({ name, type: "string" }));
    const rows = name
      ? [[settings.get(name)]]
      : [...settings.values.keys()].sort().map((name) => [spellingOf(name), settings.get(name), null]);
    return new RowSource(fields, [batchOf(fields, rows)]);
  }

  #assign(assignments: readonly Assignment[]): void {
    this.#state.settings = this.#state.settings.with(assignments);
    if (assignments.some(({ name, value = "" }) => name.endsWith("isolation") && SNAPSHOT_LEVELS.includes(value))) {
      this.#warn("warning", "Samovar keeps no snapshot: each statement reads the services as they are then");
    }
  }

  #endTransaction(commits: boolean, chains: boolean): string {
    const state = this.#state, modes = state.settings.transactionModes();
    if (chains) this.#requireTransaction("AND CHAIN");
    if (state.status === "I") this.#warn("no_active_sql_transaction", "No transaction has begun");
    if (commits) state.commit();
    else state.rollback();
    if (chains) [state.status, state.settings] = ["T", state.settings.with(modes)];
    return commits ? "COMMIT" : "ROLLBACK";
  }

  #close(name: string | undefined): string {
    if (name === undefined) {
      this.#state.closePortals();
      return "CLOSE CURSOR ALL";
    }
    this.#state.portal(name);
    this.#state.closePortal(name);
    return "CLOSE CURSOR";
  }

  #deallocate(name: string | undefined): string {
    if (name === undefined) {
      this.#state.closeNamedStatements();
      return "DEALLOCATE ALL";
    }
    this.#state.statement(name);
    this.#state.closeStatement(name);
    return "DEALLOCATE";
  }

  #cursor(name: string): RowSource {
    const { command, rows } = this.#state.portal(name);
    if (command?.kind === "query") return rows!;
    throw new PostgresError("object_not_in_prerequisite_state", "Only the portal of a query can be fetched from");
  }

  #requireTransaction(what: string): SessionState {
    if (this.#state.status !== "I") return this.#state;
    throw new PostgresError("no_active_sql_transaction", `${what} needs a transaction; send BEGIN first`);
  }

  #warn(condition: Condition, message: string): void {
    const isWanted = this.#state.settings.get("client_min_messages") !== "error";
    if (isWanted) this.#options.warn(new PostgresError(condition, message));
  }
}

export function queryOf(command: Command | undefined): Query | undefined {
  return command?.kind === "query" ? command : command?.kind === "declare" ? command.query : undefined;
}
