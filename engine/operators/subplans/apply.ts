import { type Batch, batchBytes, rowAt, rowsOf, sliceBatch } from "../../batch.ts";
import { columnOf, constantColumn } from "../../column.ts";
import { compileProjection } from "../../compiler/mod.ts";
import { isDataError } from "../../errors.ts";
import type { Evaluation, Expression } from "../../expression.ts";
import { failureText, TOO_MANY_ROWS } from "../../failure.ts";
import { MemoryBudget } from "../../memory.ts";
import { dependenciesOf } from "../../plan_expressions.ts";
import type { ApplyPlan } from "../../subplans.ts";
import type { Value } from "../../types.ts";
import type { Operator } from "../run.ts";
import { type Members, membersFor } from "./members.ts";
import { type Compile, Store, surroundingsOf, withOuter } from "./nested_run.ts";
import { identityKey } from "./row_key.ts";

/** Past this, the remembered answers are forgotten. */
const MAX_REMEMBERED_BYTES = 16 * 2 ** 20;
const ENTRY_BYTES = 128;

/** What one run of a subquery gave. */
interface Answer {
  readonly value?: Value;
  readonly members?: Members;
  readonly failure?: string;
}

interface Memo {
  readonly answers: Map<unknown, Answer>;
  readonly memory: MemoryBudget;
}

export function applyOperator(plan: ApplyPlan, compile: Compile): Operator {
  const input = compile(plan.input), subquery = compile(plan.subquery), { test, bindings } = plan;
  const { type } = plan.fields[plan.input.fields.length];
  const readBindings = compileProjection(bindings.map(({ value }) => value));
  const readSubjects = test.kind === "any" ? compileRows(test.subjects) : undefined;
  const { free, volatile } = dependenciesOf(plan.subquery);
  const inherited = [...free].filter((id) => !bindings.some(({ slot }) => slot === id));
  const remembers = !volatile || bindings.length === 0;

  return async function* (run): AsyncGenerator<Batch> {
    const around = surroundingsOf(run).store, { evaluation } = run.context;
    using own = new Store(run);
    const store = around ?? own;
    // Answers outlast this run unless they depend on a query further out.
    const keeper = inherited.every((id) => store.fixed.has(id)) ? store : own;
    const memo = keeper.keep(subquery, (): Memo => ({
      answers: new Map(),
      memory: new MemoryBudget(Infinity, keeper.memory),
    }));

    const ask = async (values: readonly Value[], key: unknown): Promise<Answer> => {
      await run.pause();
      if (memo.memory.usedBytes > MAX_REMEMBERED_BYTES) {
        memo.answers.clear();
        memo.memory.resize(0);
      }
      const outer = evaluation.outer?.slice() ?? [];
      bindings.forEach(({ slot }, i) => outer[slot] = values[i]);
      const answer = await answerFrom(plan, subquery(withOuter(run, outer, store)), memo.memory).catch(failed);
      const text = [key, answer.value].filter((part) => typeof part === "string");
      memo.memory.reserve(text.reduce((bytes, { length }) => bytes + length, ENTRY_BYTES));
      if (remembers) memo.answers.set(key, answer);
      return answer;
    };

    for await (const batch of input(run)) {
      const { length } = batch;
      if (bindings.length === 0 && !readSubjects) {
        const { value = null, failure = null } = memo.answers.get(null) ?? await ask([], null);
        const added = [constantColumn(type, value, length), constantColumn("string", failure, length)];
        yield { length, columns: [...batch.columns, ...added] };
        continue;
      }
      const bound = readBindings(batch, evaluation), subjects = readSubjects?.(batch, evaluation);
      const values = new Array<Value>(length), failures = new Array<Value>(length);
      for (let row = 0; row < length; row++) {
        const outer = rowAt(bound, row), key = outer.length === 0 ? null : identityKey(outer);
        const subject = subjects?.[row] ?? [];
        const answer = Array.isArray(subject) ? memo.answers.get(key) ?? await ask(outer, key) : subject;
        values[row] = answer.members ? answer.members.test(subject as Value[]) : answer.value ?? null;
        failures[row] = answer.failure ?? null;
        // Testing a row that has a NULL may search every member.
        if (subjects && row % 64 === 0) await run.pause();
      }
      yield { length, columns: [...batch.columns, columnOf(type, values), columnOf("string", failures)] };
    }
  };
}

async function answerFrom(plan: ApplyPlan, batches: AsyncIterable<Batch>, memory: MemoryBudget): Promise<Answer> {
  const { test } = plan;
  if (test.kind === "any") {
    const members = membersFor(test.operator, test.subjects.map(({ type }) => type));
    for await (const batch of batches) {
      const held = rowsOf(batch).filter((row) => members.add(row)).length;
      memory.reserve(held * Math.ceil(ENTRY_BYTES + batchBytes(batch) / batch.length));
    }
    return { members };
  }
  let answer: Answer | undefined;
  for await (const batch of batches) {
    if (test.kind === "exists") return { value: true };
    if (answer || batch.length > 1) return { failure: TOO_MANY_ROWS };
    answer = { value: rowAt(batch, 0)[0] };
  }
  return answer ?? { value: test.kind === "exists" ? false : null };
}

function failed(error: unknown): Answer {
  if (isDataError(error)) return { failure: failureText(error) };
  throw error;
}

/** Each row's values, or its failure: the row may be one that a CASE keeps from the subquery. */
function compileRows(
  expressions: readonly Expression[],
): (batch: Batch, evaluation: Evaluation) => (Value[] | Answer)[] {
  const project = compileProjection(expressions);
  return function read(batch, evaluation): (Value[] | Answer)[] {
    try {
      return rowsOf(project(batch, evaluation));
    } catch (error) {
      const failure = failed(error), half = batch.length >> 1;
      if (half === 0) return [failure];
      return read(sliceBatch(batch, 0, half), evaluation).concat(read(sliceBatch(batch, half), evaluation));
    }
  };
}
