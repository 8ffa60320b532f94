import { columnsRead, type Expression } from "../../engine/expression.ts";
import type { JoinPlan, Plan, ProjectPlan } from "../../engine/plan.ts";
import { expressionsOf, mapExpressions } from "../../engine/plan_expressions.ts";
import type { WithPlan } from "../../engine/subplans.ts";
import { column, literal } from "../build.ts";
import { renumbered, substituted } from "../conditions.ts";
import { isIdentity, picked, projected } from "../planner/nodes.ts";

interface Pruned {
  readonly plan: Plan;
  /** The old position of each field that it still has, in order. */
  readonly kept: readonly number[];
}

type Unary = Extract<Plan, { input: Plan }>;

/** Drops every column that nothing reads, down to the scans. The plan's own fields stay. */
export function pruneColumns(plan: Plan): Plan {
  return new Pruner().whole(plan);
}

function positionsIn(kept: readonly number[]): (index: number) => number {
  const positions = new Map(kept.map((old, position) => [old, position]));
  return (index) => positions.get(index)!;
}

class Pruner {
  /** The columns that references read, by their id. */
  readonly #referenced = new Map<number, Set<number>>();

  whole(plan: Plan): Plan {
    return this.#prune(plan, new Set(plan.fields.keys())).plan;
  }

  /** The result has at least the `needed` fields. */
  #prune(plan: Plan, needed: ReadonlySet<number>): Pruned {
    const keptKeys = plan.kind === "aggregate" ? plan.keys.length : 0, all = [...plan.fields.keys()];
    const kept = all.filter((index) => index < keptKeys || needed.has(index));
    const pick = <T>(items: readonly T[]): T[] => kept.map((index) => items[index]);
    const fields = pick(plan.fields);
    switch (plan.kind) {
      case "reference":
        this.#referenced.set(plan.id, needed.union(this.#referenced.get(plan.id) ?? new Set<number>()));
        return { kept, plan: { ...plan, fields, columns: pick(plan.columns) } };
      case "scan":
        return { kept, plan: { ...plan, fields, columns: pick(plan.columns) } };
      case "values":
        return { kept, plan: { ...plan, fields, rows: plan.rows.map(pick) } };
      case "project":
        return { kept, plan: merged(this.#overInput({ ...plan, fields, expressions: pick(plan.expressions) }).plan) };
      case "aggregate": {
        const aggregates = plan.aggregates.filter((_, i) => needed.has(keptKeys + i));
        return { kept, plan: this.#overInput({ ...plan, fields, aggregates }).plan };
      }
      case "filter":
      case "limit":
      case "cached":
        return this.#passing(plan, needed, []);
      case "distinct":
        return this.#passing(plan, new Set(all), []);
      case "sort": {
        const sorted = this.#passing(plan, needed.union(new Set(plan.keys.map(({ column }) => column))), []);
        const keys = plan.keys.map((key) => ({ ...key, column: sorted.kept.indexOf(key.column) }));
        return { ...sorted, plan: { ...sorted.plan, keys } };
      }
      case "window":
      case "apply": {
        const width = plan.input.fields.length, added = kept.filter((index) => index >= width);
        if (added.length === 0) return this.#prune(plan.input, needed);
        if (plan.kind === "window") {
          return this.#passing({ ...plan, calls: added.map((index) => plan.calls[index - width]) }, needed, added);
        }
        const subquery = plan.test.kind === "exists"
          ? this.#prune(plan.subquery, new Set()).plan
          : this.whole(plan.subquery);
        return this.#passing({ ...plan, subquery }, needed, all.slice(width));
      }
      case "join":
        return { kept, plan: this.#join({ ...plan, fields, columns: pick(plan.columns) }) };
      case "union": {
        const inputs = plan.inputs.map((branch) => {
          const input = this.#prune(branch, needed);
          return picked(input.plan, kept.map(positionsIn(input.kept)));
        });
        return { kept, plan: { ...plan, fields, inputs } };
      }
      case "set-operation":
        return { kept: all, plan: { ...plan, left: this.whole(plan.left), right: this.whole(plan.right) } };
      case "recursive":
        return { kept: all, plan: { ...plan, initial: this.whole(plan.initial), step: this.whole(plan.step) } };
      case "with":
        return this.#with(plan, needed);
    }
  }

  /** Prunes the input to what the node's expressions read, and `also`. `kept` tells of the input. */
  #overInput<Node extends Unary>(node: Node, also: Iterable<number> = []): Pruned & { plan: Node } {
    const input = this.#prune(node.input, columnsRead(expressionsOf(node), new Set(also)));
    const position = positionsIn(input.kept);
    return {
      kept: input.kept,
      plan: { ...mapExpressions(node, (item) => renumbered(item, position)), input: input.plan },
    };
  }

  /** For a node whose fields are its input's, followed by those of its own at the positions `added`. */
  #passing<Node extends Unary>(node: Node, needed: ReadonlySet<number>, added: number[]): Pruned & { plan: Node } {
    const { plan, kept: passed } = this.#overInput(node, needed.values().filter((i) => i < node.input.fields.length));
    const kept = [...passed, ...added];
    return { kept, plan: { ...plan, fields: kept.map((index) => node.fields[index]) } };
  }

  #join(plan: JoinPlan): Plan {
    const { keys, condition, columns } = plan, width = plan.left.fields.length;
    const read = [...columnsRead(condition ? [condition] : [], new Set(columns))];
    const side = (input: Plan, start: number, own: Expression[]): Pruned => {
      const needed = read.map((index) => index - start).filter((index) => index >= 0 && index < input.fields.length);
      return this.#prune(input, columnsRead(own, new Set(needed)));
    };
    const left = side(plan.left, 0, keys.map((key) => key.left)),
      right = side(plan.right, width, keys.map((key) => key.right));
    const inLeft = positionsIn(left.kept), inRight = positionsIn(right.kept);
    const inBoth = (index: number): number => index < width ? inLeft(index) : left.kept.length + inRight(index - width);
    return {
      ...plan,
      left: left.plan,
      right: right.plan,
      keys: keys.map((key) => ({ ...key, left: renumbered(key.left, inLeft), right: renumbered(key.right, inRight) })),
      condition: condition && renumbered(condition, inBoth),
      columns: columns.map(inBoth),
    };
  }

  /** The definition keeps its width, with NULL for each column that no reference reads. */
  #with(plan: WithPlan, needed: ReadonlySet<number>): Pruned {
    const input = this.#prune(plan.input, needed), read = this.#referenced.get(plan.id);
    if (!read) return input;
    const pruned = this.#prune(plan.definition, read), position = positionsIn(pruned.kept);
    const outputs = plan.definition.fields.map(({ name, type }, i) => ({
      name,
      expression: read.has(i) ? column(pruned.plan.fields, position(i)) : literal(type, null),
    }));
    const definition = merged(projected(pruned.plan, outputs));
    return { kept: input.kept, plan: { ...plan, fields: input.plan.fields, definition, input: input.plan } };
  }
}

/** The projection without one below it that only picks columns, and without itself if it changes nothing. */
function merged(plan: ProjectPlan): Plan {
  const { input, expressions, fields } = plan;
  if (input.kind === "project" && input.expressions.every(({ kind }) => kind === "column")) {
    return merged({
      ...plan,
      input: input.input,
      expressions: expressions.map((item) => substituted(item, input.expressions)),
    });
  }
  return isIdentity(input, expressions) && fields.every(({ name }, i) => name === input.fields[i].name) ? input : plan;
}
