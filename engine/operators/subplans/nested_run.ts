import type { Batch } from "../../batch.ts";
import { MemoryBudget } from "../../memory.ts";
import type { Plan } from "../../plan.ts";
import type { Value } from "../../types.ts";
import { type Operator, Run } from "../run.ts";

export type Compile = (plan: Plan) => Operator;

/** How to read the rows of each `with` or `recursive` node in reach, by its id. */
type Tables = ReadonlyMap<number, () => AsyncIterable<Batch>>;

/** What operators keep from one run of a subquery or a recursive step to the next. */
export class Store implements Disposable {
  readonly memory: MemoryBudget;
  /** The tables that stay the same for as long as it lasts. */
  readonly fixed: Tables;
  readonly #kept = new Map<object, unknown>();

  constructor(run: Run) {
    this.memory = new MemoryBudget(Infinity, run.context.memory);
    this.fixed = surroundingsOf(run).tables;
  }

  keep<T>(owner: object, make: () => T): T {
    if (!this.#kept.has(owner)) this.#kept.set(owner, make());
    return this.#kept.get(owner) as T;
  }

  [Symbol.dispose](): void {
    this.memory[Symbol.dispose]();
  }
}

interface Surroundings {
  readonly tables: Tables;
  /** Belongs to the outermost node that repeats part of the plan. */
  readonly store?: Store;
}

class NestedRun extends Run {
  constructor(context: Run["context"], readonly surroundings: Surroundings) {
    super(context);
  }
}

const TOP: Surroundings = { tables: new Map() };

export function surroundingsOf(run: Run): Surroundings {
  return run instanceof NestedRun ? run.surroundings : TOP;
}

export function withTable(run: Run, id: number, read: () => AsyncIterable<Batch>, store?: Store): Run {
  const around = surroundingsOf(run);
  return new NestedRun(run.context, { tables: new Map(around.tables).set(id, read), store: store ?? around.store });
}

export function withOuter(run: Run, outer: readonly Value[], store: Store): Run {
  const { context } = run, evaluation = { ...context.evaluation, outer };
  return new NestedRun({ ...context, evaluation }, { tables: surroundingsOf(run).tables, store });
}
