import { randomBytes } from "node:crypto";
import { pause } from "../../engine/pacer.ts";
import type { Field } from "../../engine/types.ts";
import type { BoundValue, Caller, ResultField } from "../../services/api.ts";
import { postgresTypeOf } from "../../services/catalog/type_ids.ts";
import type { ServerContext } from "../context.ts";
import { binaryValue, isUnspecified, nullOf, textValue } from "./bound_values.ts";
import type { Channel } from "./channel.ts";
import { type Command, parseCommands } from "./commands.ts";
import {
  type Condition,
  FatalError,
  overLimit,
  PostgresError,
  postgresErrorOf,
  StaleStatementError,
  violation,
} from "./errors.ts";
import { KNOWN_SETTINGS, millisecondsOf } from "./known_settings.ts";
import { POSTGRES_LIMITS } from "./limits.ts";
import type { MessageReader } from "./message_reader.ts";
import type { MessageWriter } from "./message_writer.ts";
import { type Formats, isBinaryAt, rowWriter, writeDescription } from "./rows.ts";
import { queryOf, Session } from "./session.ts";
import { type Portal, type PreparedStatement, SessionState } from "./session_state.ts";
import type { Settings } from "./settings.ts";

/** A Bind message counts its values in 16 bits. */
const MAX_VALUES = 65_535;

/** The messages of a client that has signed in, one after another. */
export class Connection {
  /** What a request to cancel must quote: a process id and a secret, to the client. */
  readonly cancelKey: string = (() => {
    const key = randomBytes(8);
    key[0] &= 0x7f;
    return key.toString("hex");
  })();
  readonly #out: MessageWriter;
  readonly #state: SessionState;
  readonly #session: Session;
  #reported?: Settings;
  #running?: AbortController;
  /** After an error in an extended query, messages are dropped until Sync. */
  #isSkipping = false;

  constructor(
    private readonly channel: Channel,
    private readonly context: ServerContext,
    caller: Caller,
    settings: Settings,
  ) {
    const out = this.#out = channel.out, state = this.#state = new SessionState(settings);
    this.#session = new Session({ context, caller, state, warn: (warning) => out.report("WARNING", warning) });
    channel.ended.addEventListener("abort", () => this.#running?.abort(channel.ended.reason));
  }

  /** Returns when the client says goodbye. Throws whatever else ends the connection. */
  async serve(): Promise<void> {
    try {
      this.#out.begin("K").bytes(Uint8Array.fromHex(this.cancelKey)).end();
      await this.#ready();
      for (;;) {
        const { type, body } = await this.#nextMessage();
        if (type === "X") return;
        await this.#answer(type, body);
        await (this.channel.isFull ? this.channel.flush() : pause());
      }
    } finally {
      this.#state.closePortals();
    }
  }

  cancel(): void {
    this.#running?.abort(new PostgresError("query_canceled", "The statement was cancelled at the client's request"));
  }

  async #nextMessage(): Promise<{ type: string; body: MessageReader }> {
    const { status, hasRunningQuery } = this.#state, { stalledMs, messageBytes } = POSTGRES_LIMITS;
    const condition: Condition = status === "I" ? "idle_session_timeout" : "idle_in_transaction_session_timeout";
    const limit = Math.min(this.#timeout(condition), hasRunningQuery ? stalledMs : Infinity);
    using _timer = this.#after(limit, () => {
      const unread = hasRunningQuery ? ", with a query's rows unread" : "";
      this.channel.end(new PostgresError(condition, `The connection was idle for ${limit} ms${unread}`));
    });
    return await this.channel.readMessage(messageBytes);
  }

  async #answer(type: string, body: MessageReader): Promise<void> {
    if (!"QPBDECHSFdcf".includes(type)) {
      throw new FatalError("protocol_violation", `There is no message of the type ${type.charCodeAt(0)}`);
    }
    if (type === "S") this.#isSkipping = false;
    if (this.#isSkipping) return;
    const endsRun = "QSF".includes(type), { signal } = this.#running = new AbortController();
    try {
      await this.#dispatch(type, body, signal);
      if (endsRun && this.#state.status === "I") this.#state.commit();
    } catch (error) {
      this.channel.ended.throwIfAborted();
      this.#out.report("ERROR", postgresErrorOf(error, this.context.log));
      this.#state.fail();
      this.#isSkipping = !endsRun;
    }
    this.#running = undefined;
    if (endsRun) await this.#ready();
    else if (type === "H" || this.#isSkipping) await this.channel.flush();
  }

  /** Flush and Sync need nothing here, and the protocol has stray messages of COPY ignored. */
  #dispatch(type: string, body: MessageReader, signal: AbortSignal): Promise<void> | void {
    switch (type) {
      case "Q":
        return this.#query(body, signal);
      case "P":
        return this.#timed(() => this.#parse(body, signal));
      case "B":
        return this.#timed(() => this.#bind(body, signal));
      case "D":
        return this.#timed(() => this.#describe(body, signal));
      case "E":
        return this.#timed(() => this.#execute(body, signal));
      case "C":
        return this.#close(body);
      case "F":
        throw new PostgresError("feature_not_supported", "Fast-path function calls are not supported");
    }
  }

  async #query(body: MessageReader, signal: AbortSignal): Promise<void> {
    const text = body.string();
    body.end();
    this.#state.closeStatement("");
    const commands = this.#commandsOf(text);
    if (commands.length === 0) this.#out.begin("I").end();
    for (const command of commands) {
      await this.#timed(async () => {
        const portal = await this.#open("", { command, values: [], formats: [] }, signal);
        if (portal.rows) writeDescription(this.#out, portal.rows.fields, []);
        await this.#run(portal, Infinity, commands.length === 1, signal);
      });
      await (this.channel.isFull ? this.channel.flush() : pause());
    }
    this.#state.closePortal("");
  }

  async #parse(body: MessageReader, signal: AbortSignal): Promise<void> {
    const name = body.string(), text = body.string(), given = body.list(() => body.int32());
    body.end();
    if (name === "") this.#state.closeStatement(name);
    const [command, another] = this.#commandsOf(text);
    if (another) throw new PostgresError("syntax_error", "A prepared statement cannot hold several statements");
    this.#session.admit(command);
    const length = Math.max(given.length, queryOf(command)?.valueCount ?? 0);
    if (length > MAX_VALUES) throw overLimit(MAX_VALUES, "values in a statement");
    const types = Array.from({ length }, (_, i) => isUnspecified(given[i] ?? 0) ? 0 : given[i]);
    const statement = { command, characters: name.length + text.length + length, types, givenTypes: types };
    // The unnamed statement is bound next, which finds the same faults without planning twice.
    if (name !== "" && queryOf(command)) await this.#inferTypes(statement, signal);
    this.#state.addStatement(name, statement);
    this.#out.begin("1").end();
  }

  async #bind(body: MessageReader, signal: AbortSignal): Promise<void> {
    const name = body.string(), statement = this.#state.statement(body.string()), { command, givenTypes } = statement;
    const valueFormats = readFormats(body), cells = body.list(() => body.value()), formats = readFormats(body);
    body.end();
    if (cells.length !== givenTypes.length) {
      throw violation(`The statement takes ${givenTypes.length} values, but was given ${cells.length}`);
    }
    checkCount(valueFormats, cells.length, "values");
    this.#session.admit(command);
    if (statement.types.some((oid, i) => oid === 0 && cells[i] && isBinaryAt(valueFormats, i))) {
      await this.#inferTypes(statement, signal);
    }
    const { timeZone } = this.#state.settings.session;
    const values = cells.map((bytes, i): BoundValue => {
      if (!bytes) return nullOf(givenTypes[i]);
      if (isBinaryAt(valueFormats, i)) return binaryValue(bytes, statement.types[i]);
      return textValue(bytes, givenTypes[i], timeZone);
    });
    const { rows } = await this.#open(name, { command, values, formats, statement }, signal);
    if (rows) checkCount(formats, rows.fields.length, "columns");
    this.#out.begin("2").end();
  }

  async #describe(body: MessageReader, signal: AbortSignal): Promise<void> {
    const { isPortal, name } = readTarget(body);
    if (isPortal) {
      const { rows, formats, statement } = this.#state.portal(name);
      if (statement) statement.described = rows?.fields;
      return writeDescription(this.#out, rows?.fields, formats);
    }
    const statement = this.#state.statement(name);
    this.#session.admit(statement.command);
    statement.described = await this.#inferTypes(statement, signal);
    this.#out.begin("t").int16(statement.types.length);
    for (const oid of statement.types) this.#out.int32(oid);
    this.#out.end();
    writeDescription(this.#out, statement.described, []);
  }

  #execute(body: MessageReader, signal: AbortSignal): Promise<void> {
    const portal = this.#state.portal(body.string()), limit = body.int32(), described = portal.statement?.described;
    body.end();
    this.#session.admit(portal.command);
    if (described && typesOf(described) !== typesOf(portal.rows?.fields)) throw new StaleStatementError();
    return this.#run(portal, limit > 0 ? limit : Infinity, true, signal);
  }

  #close(body: MessageReader): void {
    const { isPortal, name } = readTarget(body);
    if (isPortal) this.#state.closePortal(name);
    else this.#state.closeStatement(name);
    this.#out.begin("3").end();
  }

  #commandsOf(text: string): Command[] {
    try {
      return parseCommands(text);
    } catch (error) {
      throw postgresErrorOf(error, this.context.log, { sql: text, whole: text, start: 0 });
    }
  }

  /** Fills in the statement's types, and gives its columns. */
  async #inferTypes(statement: PreparedStatement, signal: AbortSignal): Promise<readonly Field[] | undefined> {
    const { command, givenTypes } = statement;
    const { fields, valueTypes } = await this.#session.describe(command, givenTypes.map(nullOf), signal);
    statement.types = givenTypes.map((oid, i) => oid || postgresTypeOf(valueTypes?.get(i + 1) ?? "string").oid);
    return fields;
  }

  async #open(name: string, bound: Portal, signal: AbortSignal): Promise<Portal> {
    this.#session.admit(bound.command);
    if (name === "") this.#state.closePortal(name);
    const portal = { ...bound, rows: await this.#session.open(bound.command, bound.values, signal) };
    this.#state.addPortal(name, portal);
    return portal;
  }

  async #run(portal: Portal, limit: number, isAlone: boolean, signal: AbortSignal): Promise<void> {
    const { command, rows, formats } = portal, { channel } = this, out = this.#out;
    if (!command) return out.begin("I").end();
    if (!rows) return this.#complete((await this.#session.run(portal, isAlone, signal))!);
    let count = 0;
    for await (const batch of rows.take(limit, signal)) {
      const writeRow = rowWriter(out, rows.fields, batch, formats, this.#state.settings.session.timeZone);
      for (let row = 0; row < batch.length; row++) {
        writeRow(row);
        if (!channel.isFull) continue;
        await channel.flush();
        signal.throwIfAborted();
      }
      count += batch.length;
    }
    if (count === limit) return out.begin("s").end();
    this.#complete(command.kind === "show" ? "SHOW" : `${command.kind === "fetch" ? "FETCH" : "SELECT"} ${count}`);
  }

  #complete(tag: string): void {
    this.#out.begin("C").string(tag).end();
  }

  #ready(): Promise<void> {
    const { settings, status } = this.#state;
    for (const [key, { name, isReported }] of settings === this.#reported ? [] : KNOWN_SETTINGS) {
      const value = settings.get(key);
      if (isReported && value !== this.#reported?.get(key)) this.#out.begin("S").string(name).string(value).end();
    }
    this.#reported = settings;
    this.#out.begin("Z").byte(status.charCodeAt(0)).end();
    return this.channel.flush();
  }

  async #timed(work: () => Promise<void>): Promise<void> {
    const limit = this.#timeout("statement_timeout"), running = this.#running!;
    running.signal.throwIfAborted();
    using _timer = this.#after(limit, () => {
      running.abort(new PostgresError("query_canceled", `The statement ran past its statement_timeout of ${limit} ms`));
    });
    await work();
  }

  #timeout(setting: string): number {
    return millisecondsOf(this.#state.settings.get(setting)) || Infinity;
  }

  #after(ms: number, callback: () => void): Disposable | undefined {
    return ms === Infinity ? undefined : { [Symbol.dispose]: this.context.clock.after(ms, callback) };
  }
}

function readFormats(body: MessageReader): Formats {
  return body.list(() => {
    const code = body.uint16();
    if (code > 1) throw new PostgresError("invalid_parameter_value", `There is no format ${code}`);
    return code === 1;
  });
}

function checkCount({ length }: Formats, count: number, what: string): void {
  if (length > 1 && length !== count) throw violation(`There are ${length} formats for ${count} ${what}`);
}

function readTarget(body: MessageReader): { isPortal: boolean; name: string } {
  const kind = body.character(), name = body.string();
  body.end();
  if (kind !== "P" && kind !== "S") throw violation("The message must name a portal or a statement");
  return { isPortal: kind === "P", name };
}

function typesOf(fields: readonly ResultField[] = []): string {
  return fields.map(({ type, fits32Bits }) => fits32Bits ? "int4" : type).join();
}
