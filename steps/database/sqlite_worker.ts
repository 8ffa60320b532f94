// Runs one session's statements, so that a slow one blocks no thread but this.
import { existsSync } from "node:fs";
import { DatabaseSync, type StatementSync } from "node:sqlite";
import { parentPort, workerData } from "node:worker_threads";
import type { Cell } from "./database.ts";

export interface SqliteColumn {
  readonly name: string;
  readonly declared: string | null;
  readonly computed: boolean;
  readonly utf8: boolean;
}

export type Actions = typeof actions;

const { file, fetchRows } = workerData as { file: string; fetchRows: number };
const LOCK_WAIT_MS = 30_000, FETCH_MS = 100;
const JSON_MARK = crypto.randomUUID();

/** Opened anew for each use, so that a file that was replaced is seen. */
let reader: DatabaseSync | undefined, writer: DatabaseSync | undefined;
let cursor: Iterator<Cell[]> | undefined;
/** The last statement with values, which a writer sends again for each piece of its rows. */
let repeated: { text: string; statement: StatementSync } | undefined;

function openToRead(): DatabaseSync {
  if (writer) return writer;
  if (!existsSync(file)) throw new Error("unable to open the database: there is no such file");
  return reader ??= new DatabaseSync(file, { readOnly: true, timeout: LOCK_WAIT_MS });
}

function openToWrite(): DatabaseSync {
  if (writer) return writer;
  writer = new DatabaseSync(file, { timeout: LOCK_WAIT_MS });
  // Without a write-ahead log, spilling locks the whole file, and would wait for this run's own readers.
  if (writer.prepare("PRAGMA journal_mode").get()!.journal_mode !== "wal") writer.exec("PRAGMA cache_spill = OFF");
  return writer;
}

function prepare(database: DatabaseSync, text: string): StatementSync {
  const statement = database.prepare(text) as StatementSync & { setReturnArrays(on: boolean): void };
  statement.setReadBigInts(true);
  statement.setReturnArrays(true);
  return statement;
}

/**
 * `iterate` ends silently on an error, so a last arm, which gives no row, tells that the true end was reached. It also
 * cuts text at a NUL, so such text comes as JSON, after a mark.
 */
function* rowsOf(database: DatabaseSync, text: string, cells: Cell[], columns: SqliteColumn[]): Generator<Cell[]> {
  let ended = false, count = 0;
  database.function("samovar_end", () => (ended = true, 0));
  const names = columns.map((_, i) => `c${i}`);
  const texts = columns.flatMap(({ declared }, i) => /INT|REAL|FLOA|DOUB|BLOB/i.test(declared ?? "") ? [] : [i]);
  const whole = names.map((name, i) =>
    texts.includes(i)
      ? `iif(typeof(${name}) = 'text' AND instr(${name}, char(0)), '${JSON_MARK}' || json_quote(${name}), ${name})`
      : name
  );
  const source = `WITH samovar_rows(${names}) AS (SELECT * FROM (${text}\n) LIMIT -1 OFFSET 0)`;
  const query = `${source} SELECT ${whole} FROM samovar_rows`;
  let statement: StatementSync;
  try {
    statement = prepare(database, `${query} UNION ALL SELECT ${names.map(() => "NULL")} WHERE samovar_end()`);
  } catch {
    // A PRAGMA cannot be a subquery.
    return yield* prepare(database, text).all(...cells) as unknown as Cell[][];
  }
  for (const row of statement.iterate(...cells) as unknown as Iterable<Cell[]>) {
    for (const i of texts) {
      const cell = row[i];
      if (typeof cell === "string" && cell.startsWith(JSON_MARK)) row[i] = JSON.parse(cell.slice(JSON_MARK.length));
    }
    count++;
    yield row;
  }
  if (ended) return;
  prepare(database, `${query} LIMIT 1 OFFSET ${count}`).all(...cells);
  throw new Error(`unable to read past row ${count}`);
}

const actions = {
  describe(text: string): SqliteColumn[] {
    const database = openToRead();
    const utf8 = database.prepare("PRAGMA encoding").get()!.encoding === "UTF-8";
    return database.prepare(text).columns()
      .map(({ name, type, column }) => ({ name, declared: type, computed: column === null, utf8 }));
  },
  open(text: string, cells: Cell[]): SqliteColumn[] {
    const columns = actions.describe(text);
    cursor = rowsOf(openToRead(), text, cells, columns);
    return columns;
  },
  fetch(): { rows: Cell[][]; done: boolean } {
    const rows: Cell[][] = [], until = performance.now() + FETCH_MS;
    do {
      const next = cursor!.next();
      if (next.done) return { rows, done: true };
      rows.push(next.value);
    } while (rows.length < fetchRows && (rows.length % 16 > 0 || performance.now() < until));
    return { rows, done: false };
  },
  execute(text: string, cells: Cell[]): void {
    if (cells.length === 0) return void prepare(openToWrite(), text).run();
    if (repeated?.text !== text) repeated = { text, statement: prepare(openToWrite(), text) };
    repeated.statement.run(...cells);
  },
  release(): void {
    cursor?.return?.();
    reader?.close();
    writer?.close();
    cursor =
      repeated =
      reader =
      writer =
        undefined;
  },
};

parentPort!.on("message", ({ action, operands }: { action: keyof Actions; operands: unknown[] }) => {
  try {
    parentPort!.postMessage({ result: Reflect.apply(actions[action], undefined, operands) });
  } catch (error) {
    const { message, errcode } = error as Error & { errcode?: number };
    parentPort!.postMessage({ failure: { message, errcode } });
  }
});
