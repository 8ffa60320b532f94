import { type Batch, BATCH_ROWS, batchOf, pickColumns, splitBatch, takeRows } from "../batch.ts";
import { type Column, flatten } from "../column.ts";
import { compileFilter } from "../compiler/filter.ts";
import { compileView } from "../compiler/projection.ts";
import { gather, rowNumbers, selectAll } from "../compiler/selection.ts";
import { columnsRead, type Expression, mapOperands } from "../expression.ts";
import type { JoinPlan } from "../plan.ts";
import type { Field } from "../types.ts";
import { Sieve } from "./join_sieve.ts";
import type { FusedInput } from "./pipeline.ts";
import { readSmaller, readWhole, SideReader } from "./join_sides.ts";
import { JoinTable, type Pairs, type TableKey, takeRowsOrNull } from "./join_table.ts";
import type { Operator, Run } from "./run.ts";

/** One input, cut down to the keys and the columns that the join reads. */
interface Side {
  /** `sieve` drops rows before they are copied. */
  input(run: Run, sieve: Sieve): AsyncIterable<Batch>;
  readonly fields: readonly Field[];
  readonly keys: readonly TableKey[];
  /** Where its columns lie, by their position among the left and right fields. */
  readonly places: ReadonlyMap<number, number>;
  /** Whether its rows without a match are put out. */
  readonly outer: boolean;
}

function compileSide(plan: JoinPlan, name: "left" | "right", input: FusedInput): Side {
  const offset = name === "left" ? 0 : plan.left.fields.length;
  const read = columnsRead(plan.condition ? [plan.condition] : [], new Set(plan.columns));
  const expressions: Expression[] = [], places = new Map<number, number>();
  plan[name].fields.forEach(({ type }, index) => {
    if (read.has(offset + index)) places.set(offset + index, expressions.push({ kind: "column", type, index }) - 1);
  });
  const keys = plan.keys.map(({ [name]: key, nullsMatch }) => {
    const column = (key.kind === "column" ? places.get(offset + key.index) : undefined) ?? expressions.push(key) - 1;
    return { column, nullsMatch };
  });
  const view = compileView(expressions), keyColumns = keys.map(({ column }) => column);
  return {
    async *input(run, sieve): AsyncGenerator<Batch> {
      const { evaluation } = run.context, { batches, apply } = input(run);
      for await (const batch of batches) {
        const selection = sieve.narrow(view(apply(batch, evaluation), evaluation), keyColumns);
        if (selection.count === 0) continue;
        const { length, columns } = gather(selection);
        // A payload that matches many rows is then shared instead of copied for each.
        yield { length, columns: columns.map((column) => column.encoding === "bytes" ? flatten(column) : column) };
      }
    },
    fields: expressions.map(({ type }) => ({ name: "", type })),
    keys,
    places,
    outer: plan.type === "full" || plan.type === name,
  };
}

/** The condition over just the columns that it reads. */
function compileCondition(condition: Expression): { columns: number[]; filter: ReturnType<typeof compileFilter> } {
  const columns = [...columnsRead([condition])];
  const renumber = (node: Expression): Expression =>
    node.kind === "column" ? { ...node, index: columns.indexOf(node.index) } : mapOperands(node, renumber);
  return { columns, filter: compileFilter(renumber(condition)) };
}

export function joinOperator(plan: JoinPlan, leftInput: FusedInput, rightInput: FusedInput): Operator {
  const left = compileSide(plan, "left", leftInput), right = compileSide(plan, "right", rightInput);
  const condition = plan.condition && compileCondition(plan.condition);
  const filters = plan.type === "semi" || plan.type === "anti";
  return async function* (run): AsyncGenerator<Batch> {
    using memory = run.memory();
    const sieve = new Sieve();
    await using lefts = new SideReader(left.input(run, sieve), run.memory());
    await using rights = new SideReader(right.input(run, sieve), run.memory());
    const whole = await (filters || plan.keepsLeftOrder ? readWhole(rights) : readSmaller(lefts, rights));
    const [held, streamed, reader] = whole === rights ? [right, left, lefts] : [left, right, rights];
    if (whole.rows === 0 && !streamed.outer && plan.type !== "anti") return;
    const table = await run.finish(JoinTable.build(held.fields, whole.batches, held.keys, memory));
    whole.drop();
    if (!streamed.outer && plan.type !== "anti") sieve.table = table;
    const probe = new Probe(plan, run, table, held, streamed, condition);
    for await (const batch of reader.stream()) yield* paced(run, filters ? probe.filter(batch) : probe.join(batch));
    yield* paced(run, probe.unmatched());
  };
}

/** Pauses after empty batches too, which stand for pairs that were tried in vain. */
async function* paced(run: Run, batches: Iterable<Batch>): AsyncGenerator<Batch> {
  for (const batch of batches) {
    await run.pause();
    for (const piece of splitBatch(batch)) yield piece;
  }
}

const NO_ROWS: Batch = { length: 0, columns: [] };

/** Matches the streamed side's batches with the held side's table. */
class Probe {
  /** Which held rows have matched, if that matters. */
  readonly #matched?: Uint8Array;
  #ids = new Int32Array(0);

  constructor(
    readonly plan: JoinPlan,
    readonly run: Run,
    readonly table: JoinTable,
    readonly held: Side,
    readonly streamed: Side,
    readonly condition?: ReturnType<typeof compileCondition>,
  ) {
    if (held.outer) this.#matched = new Uint8Array(table.rows.length);
  }

  *join(batch: Batch): Generator<Batch> {
    let next = 0;
    for (const candidates of this.table.pairs(this.#find(batch))) {
      let pairs = this.#passing(batch, candidates);
      if (this.#matched) { for (let i = 0; i < pairs.held.length; i++) this.#matched[pairs.held[i]] = 1; }
      if (this.streamed.outer && !pairs.everyRow) {
        pairs = withUnmatched(pairs, next);
        next = Math.max(next, (pairs.probed.at(-1) ?? -1) + 1);
      }
      yield this.#combine(this.plan.columns, batch, pairs);
    }
  }

  /** A semi or anti join. Each round tries more of a row's candidates, so that it seldom tries many after a match. */
  *filter(batch: Batch): Generator<Batch> {
    const ids = this.#find(batch), matches = this.condition ? new Int32Array(ids.length).fill(-1) : ids;
    for (let skip = 0, take = 1, tried = matches !== ids; tried; skip += take, take *= 4) {
      tried = false;
      for (const candidates of this.table.pairs(ids, skip, take)) {
        tried ||= candidates.probed.length > 0;
        for (const row of this.#passing(batch, candidates).probed) {
          matches[row] = 0;
          ids[row] = -1;
        }
        yield NO_ROWS;
      }
    }
    const probed = rowNumbers(batch.length), wanted = this.plan.type === "semi";
    let count = 0;
    for (let row = 0; row < batch.length; row++) if (matches[row] >= 0 === wanted) probed[count++] = row;
    const rows = probed.subarray(0, count);
    yield this.#combine(this.plan.columns, batch, { probed: rows, held: rows });
  }

  /** The held rows that nothing matched. */
  *unmatched(): Generator<Batch> {
    const matched = this.#matched;
    if (!matched) return;
    const nothing = batchOf(this.streamed.fields, []);
    for (let start = 0; start < matched.length; start += BATCH_ROWS) {
      const rows = rowNumbers(Math.min(BATCH_ROWS, matched.length - start)).map((row) => start + row);
      const held = rows.filter((row) => matched[row] === 0);
      yield this.#combine(this.plan.columns, nothing, { probed: held.map(() => -1), held });
    }
  }

  #find(batch: Batch): Int32Array {
    if (this.#ids.length !== batch.length) this.#ids = new Int32Array(batch.length);
    return this.table.find(pickColumns(batch, this.streamed.keys.map(({ column }) => column)), this.#ids);
  }

  #passing(batch: Batch, pairs: Pairs): Pairs {
    if (!this.condition || pairs.probed.length === 0) return pairs;
    const { columns, filter } = this.condition;
    const { rows, count } = filter(selectAll(this.#combine(columns, batch, pairs)), this.run.context.evaluation);
    const probed = new Int32Array(count), held = new Int32Array(count);
    for (let i = 0; i < count; i++) {
      probed[i] = pairs.probed[rows[i]];
      held[i] = pairs.held[rows[i]];
    }
    return { probed, held, done: pairs.done };
  }

  /** The pairs' values in some of the left and right fields. */
  #combine(positions: readonly number[], batch: Batch, { probed, held, everyRow }: Omit<Pairs, "done">): Batch {
    const take = ({ places }: Side, source: Batch, rows?: Int32Array): Iterator<Column> => {
      const picked = pickColumns(source, positions.flatMap((position) => places.get(position) ?? []));
      const mayBeMissing = this.held.outer || this.streamed.outer;
      return (!rows ? picked : mayBeMissing ? takeRowsOrNull(picked, rows) : takeRows(picked, rows)).columns.values();
    };
    const streamedColumns = take(this.streamed, batch, everyRow ? undefined : probed);
    const heldColumns = take(this.held, this.table.rows, held);
    const columns = positions.map((at) => (this.held.places.has(at) ? heldColumns : streamedColumns).next().value);
    return { length: probed.length, columns };
  }
}

/** Pairs with -1 each row from `next` on that is done and has no match. */
function withUnmatched(pairs: Pairs, next: number): Pairs {
  const room = pairs.probed.length + Math.max(pairs.done - next, 0);
  const probed = new Int32Array(room), held = new Int32Array(room).fill(-1);
  let count = 0;
  for (let i = 0; i < pairs.probed.length; i++) {
    const row = pairs.probed[i];
    while (next < row) probed[count++] = next++;
    next = row + 1;
    probed[count] = row;
    held[count++] = pairs.held[i];
  }
  while (next < pairs.done) probed[count++] = next++;
  return { probed: probed.subarray(0, count), held: held.subarray(0, count), done: pairs.done };
}
