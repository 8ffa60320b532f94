import { columnsRead, type Expression } from "../../engine/expression.ts";
import type { JoinKey, JoinPlan, JoinType, Plan } from "../../engine/plan.ts";
import { equalityOf, readsColumns, readsOnly, renumbered, shifted, split } from "../conditions.ts";
import { joined, picked } from "../planner/nodes.ts";
import { shareKept } from "./estimate.ts";

/** One of the inputs of a set of inner joins. */
export interface Member {
  readonly plan: Plan;
  readonly rows: number;
  /** Its rows before the conditions on it alone, which bounds the number of its distinct keys. */
  readonly allRows: number;
}

/** A condition on several members, over all the members' fields side by side. */
export interface Link {
  readonly condition: Expression;
  readonly members: readonly number[];
}

/** Some members, joined. */
interface Group {
  readonly plan: Plan;
  readonly rows: number;
  /** Which of all the members' fields it has. */
  readonly columns: readonly number[];
}

/** A join whose equalities between the two sides are its keys. */
export function keyedJoin(type: JoinType, left: Plan, right: Plan, conditions: readonly Expression[]): JoinPlan {
  const width = left.fields.length, keys: JoinKey[] = [];
  const over = (isLeft: boolean) => (side: Expression): boolean =>
    readsColumns(side) && readsOnly(side, (index) => index < width === isLeft);
  const rest = conditions.filter((condition) => {
    const sides = equalityOf(condition, over(true), over(false));
    if (sides) keys.push({ left: sides[0], right: shifted(sides[1], -width) });
    return !sides;
  });
  return { ...joined(type, left, right, rest), keys };
}

/** The members that a condition reads, given the member that each column belongs to. */
export function linkOf(condition: Expression, owners: readonly number[]): Link {
  return { condition, members: [...new Set([...columnsRead([condition])].map((index) => owners[index]))] };
}

/** Whether conditions on pairs of members tie them all together. */
export function connects(links: readonly Link[], memberCount: number): boolean {
  let groups = Array.from({ length: memberCount }, (_, member) => member);
  for (const { members } of links) {
    const [a, b] = members.map((member) => groups[member]);
    if (members.length === 2 && a !== b) groups = groups.map((group) => group === b ? a : group);
  }
  return groups.every((group) => group === groups[0]);
}

/**
 * Joins the members, always taking next the two linked groups that seem to give the fewest rows. The plan's fields are
 * the members' fields in their order.
 */
export function joinAll(members: readonly Member[], links: readonly Link[]): Plan {
  let width = 0;
  // A group is known by its first member.
  const groups = new Map(members.map(({ plan, rows }, i): [number, Group] => {
    return [i, { plan, rows, columns: plan.fields.map(() => width++) }];
  }));
  let open = links.map((link) => ({ ...link, share: shareOf(link, members) }));
  while (groups.size > 1) {
    const { a, b, rows } = cheapestPair(groups, open), left = groups.get(a)!, right = groups.get(b)!;
    open = open.map((link) =>
      link.members.includes(b)
        ? { ...link, members: [...new Set(link.members.with(link.members.indexOf(b), a))] }
        : link
    );
    const [closed, rest] = split(open, (link) => link.members.length === 1);
    const columns = [...left.columns, ...right.columns], positions = positionsOf(columns);
    const conditions = closed.map(({ condition }) => renumbered(condition, (index) => positions[index]));
    groups.set(a, { plan: keyedJoin("inner", left.plan, right.plan, conditions), rows, columns }).delete(b);
    open = rest;
  }
  const { plan, columns } = groups.get(0)!;
  return picked(plan, positionsOf(columns));
}

function positionsOf(columns: readonly number[]): number[] {
  const positions: number[] = [];
  columns.forEach((index, position) => positions[index] = position);
  return positions;
}

/** An equality is taken to match a key of the smallest table in it. */
function shareOf({ condition, members }: Link, all: readonly Member[]): number {
  if (condition.kind !== "call" || condition.name !== "=") return shareKept(condition);
  return 1 / Math.min(...members.map((member) => all[member].allRows));
}

function cheapestPair(
  groups: ReadonlyMap<number, Group>,
  links: readonly (Link & { share: number })[],
): { a: number; b: number; rows: number } {
  const rowsOf = (group: number): number => groups.get(group)!.rows;
  const pairOf = ([one, other]: readonly number[], share: number): { a: number; b: number; rows: number } => ({
    a: Math.min(one, other),
    b: Math.max(one, other),
    rows: Math.max(rowsOf(one) * rowsOf(other) * share, 1),
  });
  const pairs = links.filter(({ members }) => members.length === 2).map(({ members, share }) => pairOf(members, share));
  if (pairs.length > 0) return pairs.reduce((best, pair) => pair.rows < best.rows ? pair : best);
  // A cross product it must be; better one that brings a condition nearer.
  return pairOf([...links[0]?.members ?? groups.keys()].sort((a, b) => rowsOf(a) - rowsOf(b)), 1);
}
