import * as z from "zod";
import type { Batch } from "../../engine/batch.ts";
import { quoted, SamovarError } from "../../engine/errors.ts";
import type { Plan } from "../../engine/plan.ts";
import { defineStep, type FiniteStep, type PrepareContext, type StepInput } from "../../engine/step.ts";
import { type Catalog, parseQuery, planQuery } from "../../sql/mod.ts";
import { requireDistinct } from "../fields.ts";
import { planStep, readAll, scansOf, stepPlans } from "../plan.ts";
import { emitOrReject, oncePerStream, readsStream } from "./on_stream.ts";
import { planOrigins } from "./plan_origins.ts";

export const sql = defineStep({
  type: "sql",
  description: "Runs a query over the steps in `from`. Each is a table under its step's name, and a port under " +
    "`step.port`. In a child, the query runs once for each batch. After a consumer, the stream comes first in " +
    "`from`, and the query must treat each of its rows alone: it may filter, calculate, and join them to tables.",
  example: `name: per_site
type: sql
from: [readings, devices]
sql: |
  SELECT site, AVG(temp) AS mean
  FROM readings JOIN devices USING (device)
  GROUP BY site`,
  options: z.strictObject({ sql: z.string().min(1).describe("The query. Each `${NAME}` in it is one value.") }),
  input: "required",
  separateInputs: true,
  sqlOptions: ["sql"],
  async prepare(options, context) {
    const onStream = readsStream(context), plan = await planOver(context, options.sql);
    requireDistinct(context, plan.fields.map(({ name }) => name), () => ["sql"]);
    const { length } = context.inputs;
    if (!onStream) return { ...planStep(plan, length), ...planOrigins(plan, length) };
    if (treatsRowsAlone(plan)) return streamQuery(plan);
    throw context.problem(
      ["sql"],
      `The rows of ${quoted(context.inputs[0].step)} never end, so this query must treat each of them alone, without ` +
        "grouping, sorting, limiting or comparing them; query a window, or move the step to the consumer's child " +
        "transformation, which runs once for each batch",
    );
  },
});

async function planOver(context: PrepareContext, text: string): Promise<Plan> {
  const { inputs, timeZone, variable } = context, used = new Set<StepInput>();
  const catalog: Catalog = {
    names: () => inputs.map(({ step, port }) => port === undefined ? step : `${step}.${port}`),
    resolve({ schema, name }) {
      const input = schema === undefined ? findInput(inputs, name) : findInput(inputs, schema, name);
      if (input) used.add(input);
      return Promise.resolve(input && { id: String(inputs.indexOf(input)), fields: input.fields });
    },
  };
  const syntax = context.within(["sql"], () => parseQuery(text, variable));
  const { plan, parameters, explain } = await planQuery(syntax, { catalog, timeZone }).catch((error) =>
    context.within(["sql"], () => {
      if (!(error instanceof SamovarError) || error.code !== "undefined_table") throw error;
      const message = `${error.message} (its tables are the steps in "from": ${catalog.names().join(", ")})`;
      throw new SamovarError(error.code, message, { place: error.place });
    })
  );
  if (explain) throw context.problem(["sql"], "A sql step takes a query, not EXPLAIN");
  if (Object.keys(parameters).length > 0) {
    throw context.problem(["sql"], "PARAMETER() is for queries of services; here, write ${NAME}");
  }
  const unused = inputs.find((input) => !used.has(input));
  if (unused) throw context.problem(unused.path, `The query does not read ${quoted(unused.step)}`);
  return plan;
}

/** A step's bare name also stands for its port, if that is all that is read of it. Case is ignored if it must be. */
function findInput(inputs: readonly StepInput[], step: string, port?: string): StepInput | undefined {
  for (const spell of [(name?: string) => name, (name?: string) => name?.toLowerCase()]) {
    const outputs = inputs.filter((input) => spell(input.step) === spell(step));
    const named = outputs.find((input) => spell(input.port) === spell(port));
    if (named || (port === undefined && outputs.length === 1)) return named ?? outputs[0];
  }
}

/** Whether the plan's rows for a whole stream, its first input, are its rows for each batch put together. */
function treatsRowsAlone(plan: Plan): boolean {
  const isTable = (node: Plan): boolean => scansOf(node).every(({ table }) => table !== "0");
  switch (plan.kind) {
    case "scan":
      return !isTable(plan);
    case "values":
      return plan.rows.length === 0;
    case "filter":
    case "project":
      return treatsRowsAlone(plan.input);
    case "union":
      return plan.inputs.every(treatsRowsAlone);
    case "apply":
      return treatsRowsAlone(plan.input) && isTable(plan.subquery);
    case "with":
      return treatsRowsAlone(plan.input) && isTable(plan.definition);
    case "join":
      return isTable(plan.right)
        ? plan.type !== "right" && plan.type !== "full" && treatsRowsAlone(plan.left)
        : (plan.type === "inner" || plan.type === "right") && isTable(plan.left) && treatsRowsAlone(plan.right);
    default:
      return false;
  }
}

function streamQuery(plan: Plan): FiniteStep {
  const planFor = stepPlans(plan);
  return {
    fields: plan.fields,
    joinsTables: true,
    async run(io): Promise<void> {
      const tables = await oncePerStream(io, plan, () => Array.fromAsync(io.inputs.slice(1), (rows) => readAll(rows)));
      const work = (rows: Batch): AsyncIterable<Batch> => planFor(io).run(io, [[rows], ...tables]);
      for await (const batch of io.input) await emitOrReject(io, batch, work);
    },
  };
}
