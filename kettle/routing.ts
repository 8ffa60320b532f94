// Which of a step's rows go along which of its hops.
import { orderedRecord } from "../engine/raw_options.ts";
import { REJECTED_PORT } from "../engine/runner/rejected.ts";
import { appended, freeName, type KettleField } from "./fields.ts";
import type { Node } from "./graph.ts";
import type { StepLowering } from "./lowering.ts";
import { column } from "./sql.ts";
import type { Rows } from "./step.ts";

const ERROR_LIMITS = ["max_errors", "max_pct_errors"];

/** The rows for each reader of a lowered step, whose main output is `main`. */
export function route(step: StepLowering, main: Rows): Map<Node, Rows> {
  const { readers, errors } = step.node;
  if (errors) routeErrors(step, errors, main);
  if (step.hasTargets) {
    for (const reader of readers) if (!step.sent.has(reader)) step.sendTo(reader, noneOf(step, main));
  } else if (readers.length > 1 && step.xml.flag("distribute") !== false) distribute(step, main);
  else for (const reader of readers) step.sendTo(reader, main);
  return new Map(
    [...step.sent].map(([reader, all]) => [reader, { from: all.flatMap(({ from }) => from), fields: all[0].fields }]),
  );
}

/** In turn, in the order of the hops. */
function distribute(step: StepLowering, main: Rows): void {
  const { readers } = step.node, custom = step.xml.child("custom_distribution");
  if (custom.text()?.trim()) throw custom.unsupported("A custom way to distribute rows");
  const turn: KettleField = { name: freeName("turn", main.fields), type: "integer" };
  const numbered = step.add("sequence", main, { field: turn.name, start: 0 }, [...main.fields, turn]);
  const cases = orderedRecord(readers.map((_, i) => [`turn${i + 1}`, `${column(turn)} % ${readers.length} = ${i}`]));
  const dealt = step.add("switch", numbered, { cases }, numbered.fields);
  readers.forEach((reader, i) => step.sendTo(reader, step.select(step.port(dealt, `turn${i + 1}`), main.fields)));
}

function routeErrors(step: StepLowering, { reader, xml }: NonNullable<Node["errors"]>, main: Rows): void {
  for (const limit of ERROR_LIMITS.map((tag) => xml.child(tag))) {
    if (!/^(0|-1)?$/.test(limit.text()?.trim() ?? "")) throw limit.unsupported(`The error hop's limit <${limit.tag}>`);
  }
  if (step.sent.has(reader)) return;
  const kept = step.mainInput?.fields;
  if (!kept) throw xml.unsupported("An error hop from this step");
  const stillHas = (rows: Rows | undefined): rows is Rows =>
    !!rows && kept.every(({ name, type }) => rows.fields.some((field) => field.name === name && field.type === type));
  for (const native of [...step.added]) {
    if (!stillHas(native.input) || native.type === "pass") continue;
    const fields = appended(native.input.fields, [{ name: "rejected_reason", type: "string" }]);
    const rejected = { from: [{ step: native.name, port: REJECTED_PORT }], fields };
    step.sendErrors(rejected, kept, { description: column(fields.at(-1)!) });
  }
  if (!step.sent.has(reader)) step.sendErrors(noneOf(step, step.mainInput ?? main), kept, {});
}

function noneOf(step: StepLowering, rows: Rows): Rows {
  return step.add("filter", rows, { where: "FALSE" }, rows.fields);
}
