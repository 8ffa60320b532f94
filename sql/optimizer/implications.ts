import { type Expression, operandsOf } from "../../engine/expression.ts";
import { Shapes } from "../binder/shapes.ts";
import { allOf, anyOf } from "../build.ts";
import { COMPARISONS, conjunctsOf, equalityOf, isHarmless, readsColumns, renumbered } from "../conditions.ts";

/** Calls that give NULL for any NULL operand. */
const STRICT = new Set([
  ...COMPARISONS,
  ..."not + - * / % negate like like_pentaho regex contains lower upper".split(" "),
]);
/** The most operators and operands that copies of conditions may add in one place. */
export const MAX_COPIED_TERMS = 100_000;

type Column = Extract<Expression, { kind: "column" }>;

const isColumn = (expression: Expression): expression is Column => expression.kind === "column";

/** What else is true wherever all of `facts` are: from `a = b` and `a > 5` follows `b > 5`. */
export function impliedBy(facts: readonly Expression[]): Expression[] {
  const classes = new Map<number, Set<number>>();
  for (const fact of facts) {
    const pair = equalityOf(fact, isColumn, isColumn) as Column[] | undefined;
    if (!pair) continue;
    const [small, large] = pair.map(({ index }) => classes.get(index) ?? new Set([index])).sort((a, b) =>
      a.size - b.size
    );
    for (const index of [...small, pair[0].index, pair[1].index]) classes.set(index, large.add(index));
  }
  if (classes.size === 0) return [];
  const shapes = new Shapes(), known = new Set(facts.map((fact) => shapes.of(fact).id)), implied: Expression[] = [];
  let budget = MAX_COPIED_TERMS;
  for (const fact of facts) {
    for (const index of classes.get(comparedColumn(fact)?.index ?? -1) ?? []) {
      if ((budget -= shapes.of(fact).size) < 0) return implied;
      const copy = renumbered(fact, () => index), { id } = shapes.of(copy);
      if (!known.has(id)) implied.push(copy);
      known.add(id);
    }
  }
  return implied;
}

/** The column that a condition compares with constants. Equal values fare alike in that, whatever their spelling. */
function comparedColumn(condition: Expression): Column | undefined {
  const compares = condition.kind === "in" || (condition.kind === "call" && COMPARISONS.has(condition.name));
  const varying = compares && isHarmless(condition) ? operandsOf(condition).filter(readsColumns) : [];
  return varying.length === 1 && isColumn(varying[0]) ? varying[0] : undefined;
}

/** Turns `(k AND a) OR (k AND b)` into `k` and `a OR b`, so that `k` can serve as a join's key. */
export function factored(condition: Expression): Expression[] {
  if (condition.kind !== "or" || condition.operands.length < 2) return [condition];
  const shapes = new Shapes(), idOf = (term: Expression): number => shapes.of(term).id;
  const arms = condition.operands.map(conjunctsOf);
  const common = arms.reduce((terms, arm) => {
    if (terms.length === 0) return terms;
    const ids = new Set(arm.map(idOf));
    return terms.filter((term) => ids.has(idOf(term)));
  }, arms[0].filter(isHarmless));
  if (common.length === 0) return [condition];
  const ids = new Set(common.map(idOf));
  return [...common, anyOf(arms.map((arm) => allOf(arm.filter((term) => !ids.has(idOf(term))))))];
}

/** Whether the condition cannot be true for a row whose columns that pass `isNull` are all NULL. */
export function rejectsNulls(condition: Expression, isNull: (index: number) => boolean): boolean {
  const rejects = (operand: Expression): boolean => rejectsNulls(operand, isNull);
  const givesNull = (node: Expression): boolean => {
    if (node.kind === "column") return isNull(node.index);
    if (node.kind === "cast" || (node.kind === "in" && node.list.length > 0)) return givesNull(node.operand);
    return node.kind === "call" && STRICT.has(node.name) && node.operands.some(givesNull);
  };
  if (condition.kind === "and") return condition.operands.some(rejects);
  if (condition.kind === "or") return condition.operands.every(rejects);
  const negated = condition.kind === "call" && condition.name === "not" ? condition.operands[0] : undefined;
  return givesNull(negated?.kind === "is-null" ? negated.operand : condition);
}
