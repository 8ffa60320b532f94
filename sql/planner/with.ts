import { quoted } from "../../engine/errors.ts";
import type { Plan } from "../../engine/plan.ts";
import type { ReferencePlan, WithPlan } from "../../engine/subplans.ts";
import type { Field } from "../../engine/types.ts";
import type { Span } from "../source.ts";
import type { CommonTable } from "../syntax.ts";
import { renamed } from "./from.ts";
import { admitPlan, type Branch, type Planning } from "./planning.ts";
import { planBody, planQueryNode } from "./query.ts";
import { combine, ofCommonTypes } from "./set_operation.ts";

export function referenceTo(id: number, name: string, fields: readonly Field[]): ReferencePlan {
  return { kind: "reference", fields, id, name, columns: [...fields.keys()] };
}

/** Plans the tables of a WITH clause, each in reach of the next, and then what reads them. */
export function planWith(
  planning: Planning,
  tables: readonly CommonTable[],
  planReader: (planning: Planning) => Branch,
): Branch {
  const { statement } = planning, defined = new Map<string, Omit<WithPlan, "fields" | "input">>();
  for (const table of tables) {
    const { alias, materialized } = table, { name } = alias, id = statement.newId();
    if (defined.has(name.toLowerCase())) {
      throw statement.source.error("ambiguous_name", `WITH defines ${quoted(name)} twice`, alias);
    }
    const definition = table.recursive ? planRecursive(planning, table) : planQueryNode(planning, table.query).plan;
    const fields = renamed(statement.source, definition.fields, alias);
    defined.set(name.toLowerCase(), { kind: "with", id, name, definition, materialized });
    planning = inReach(planning, name, () => referenceTo(id, name, fields));
  }
  const reader = planReader(planning);
  const plan = [...defined.values()].reduceRight(
    (input: Plan, node) => admitPlan(statement, { ...node, fields: input.fields, input }, tables[0]),
    reader.plan,
  );
  return { ...reader, plan };
}

function inReach(planning: Planning, name: string, read: (at: Span) => ReferencePlan): Planning {
  return { ...planning, commonTables: new Map(planning.commonTables).set(name.toLowerCase(), read) };
}

function planRecursive(planning: Planning, { alias, query }: CommonTable): Plan {
  const { statement } = planning, { source } = statement, { name } = alias, { body } = query;
  const refuse = (at: Span): never => {
    const message = `${
      quoted(name)
    } may name itself only once, after the last UNION of a query without ORDER BY or LIMIT`;
    throw source.error("invalid_query", message, at);
  };
  const barred = inReach(planning, name, refuse);
  const isPlain = query.with.length + query.orderBy.length === 0 && !query.limit && !query.offset;
  if (!isPlain || body.kind !== "set-operation" || body.operator !== "union") return planQueryNode(barred, query).plan;

  const first = planBody(barred, body.left), id = statement.newId(), fields = renamed(source, first.plan.fields, alias);
  let uses = 0;
  const second = planBody(
    inReach(planning, name, (at) => ++uses > 1 ? refuse(at) : referenceTo(id, name, fields)),
    body.right,
  );
  if (uses === 0) return combine(statement, body, [first, second]);
  const [initial, step] = ofCommonTypes(statement, body, [{ plan: first.plan }, second]);
  const widened = fields.findIndex(({ type }, i) => type !== initial.fields[i].type);
  if (widened >= 0) {
    const message = `Column ${quoted(fields[widened].name)} starts as ${fields[widened].type} but becomes ` +
      `${initial.fields[widened].type}; convert it with CAST before the UNION`;
    throw source.error("type_mismatch", message, body);
  }
  return admitPlan(statement, { kind: "recursive", fields, id, name, initial, step, distinct: !body.all }, body);
}
