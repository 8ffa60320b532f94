import { type Batch, batchBytes, rowsOf } from "../../engine/batch.ts";
import type { Clock } from "../../engine/clock.ts";
import { describeError, SamovarError } from "../../engine/errors.ts";
import { type Log, LOG_LEVELS, type LogLevel } from "../../engine/log.ts";
import { MemoryBudget } from "../../engine/memory.ts";
import type { PlanProfile } from "../../engine/operators/run.ts";
import { nodesOf, type Plan } from "../../engine/plan.ts";
import { inputsOf } from "../../engine/plan_expressions.ts";
import { withoutAnySecret } from "../../engine/secrets.ts";
import { toJson } from "../../engine/values/convert.ts";
import { columnsJson } from "../../engine/values/json_rows.ts";
import { timestampFromMillis } from "../../engine/values/time.ts";
import { describeNode } from "../../sql/mod.ts";
import type {
  GeneratedStepJson,
  LogLineJson,
  StepTimingJson,
  TestReport,
  TestRequest,
} from "../../wire/test_report.ts";
import type { Caller } from "../api.ts";
import type { Reading, Test } from "../tables.ts";
import { scannerFor } from "./execute.ts";
import type { Prepared } from "./prepare.ts";
import type { Queries } from "./queries.ts";

const DEFAULT_ROWS = 1000;
const MAX_LOG_LINES = 5000;
/** A report is sent whole. */
const MAX_RESULT_BYTES = 32 * 2 ** 20;

const rounded = (ms: number): number => Math.round(ms * 1000) / 1000;

/** Runs a query on a service without its cache or output steps, and tells how it went. */
export async function testService(
  service: string,
  request: TestRequest,
  { queries, caller, clock, signal }: { queries: Queries; caller: Caller; clock: Clock; signal: AbortSignal },
): Promise<TestReport> {
  const { sql = `SELECT * FROM "${service.replaceAll('"', '""')}"`, logLevel = "info", preview = false } = request;
  const { parameters, window, maxRows = DEFAULT_ROWS } = request;
  const logs: TestReport["logs"] = { service: [], generated: [] }, log = logInto(logs.generated, logLevel, clock);
  const optimizations: TestReport["optimizations"] = [], serviceTimings: StepTimingJson[] = [];
  const profile: PlanProfile = new Map(), began = performance.now();
  const serviceLog = logInto(logs.service, logLevel, clock);
  const test: Test = {
    preview,
    log: (level, message) => serviceLog(level, withoutAnySecret(message)),
    optimized({ before, after, ...rest }) {
      optimizations.push({
        ...rest,
        before: before && withoutAnySecret(before),
        after: after && withoutAnySecret(after),
      });
    },
    ran(service, steps) {
      const offset = performance.now() - began - Math.max(...steps.map((step) => step.endMs));
      for (const { name, type, counters, startMs, endMs, busyMs } of steps) {
        const times = { startMs: rounded(offset + startMs), endMs: rounded(offset + endMs), busyMs: rounded(busyMs) };
        serviceTimings.push({ service, name, type, rows: counters.written, ...times });
        const counts = Object.entries(counters).map(([counter, count]) => `${counter} ${count}`).join(", ");
        serviceLog("info", `${service}: step "${name}" finished: ${counts}`);
      }
    },
  };
  const asked = { sql, parameters, maxRows, window: preview ? undefined : window };
  const { prepared, fields, batches, stats } = await queries.run(asked, caller, { signal, test, profile });
  const steps = generatedSteps(prepared.plan);
  log("info", `Generated ${steps.size} steps for: ${sql}`);
  for (const { name, description } of steps.values()) log("debug", `Step "${name}": ${description}`);

  const rows: TestReport["rows"] = [];
  let error: TestReport["error"], bytes = 0;
  try {
    for await (const batch of preview ? previewScans(prepared, test, caller, clock, signal) : batches) {
      if ((bytes += batchBytes(batch)) > MAX_RESULT_BYTES) {
        throw new SamovarError(
          "limit_exceeded",
          `A test's rows may take ${MAX_RESULT_BYTES / 2 ** 20} MB; lower maxRows`,
        );
      }
      for (const row of rowsOf(batch)) rows.push(row.map((value, i) => toJson(value, fields[i].type)));
    }
  } catch (failure) {
    if (!(failure instanceof SamovarError)) throw failure;
    error = { code: failure.code, message: withoutAnySecret(describeError(failure)) };
    log("error", error.message);
  }
  const generatedTimings = [...steps].flatMap(([node, { name, type }]): StepTimingJson[] => {
    const ran = profile.get(node);
    if (!ran) return [];
    log("info", `Step "${name}" finished: written ${ran.rows}`);
    const busyMs = inputsOf(node).reduce((own, input) => own - (profile.get(input)?.busyMs ?? 0), ran.busyMs);
    const times = { startMs: rounded(ran.startMs - began), endMs: rounded(ran.endMs - began) };
    return [{ name, type, rows: ran.rows, ...times, busyMs: rounded(Math.max(0, busyMs)) }];
  });
  const timings = { service: serviceTimings, generated: generatedTimings };
  const generated = { steps: [...steps.values()] };
  return { columns: columnsJson(fields), rows, stats: stats(), error, optimizations, generated, logs, timings };
}

/** Asks each table for its rows, which in a preview only works out its optimizations. */
async function* previewScans(
  { plan, sources, timeZone }: Prepared,
  test: Test,
  caller: Caller,
  clock: Clock,
  signal: AbortSignal,
): AsyncGenerator<Batch> {
  const reading: Reading = {
    user: caller.name,
    signal,
    test,
    memory: new MemoryBudget(0),
    sourceRows: 0,
    cache: "off",
  };
  const scanner = scannerFor(plan), evaluation = { timeZone, now: timestampFromMillis(clock.now()) };
  for (const node of nodesOf(plan)) {
    if (node.kind === "scan") yield* scanner(node, sources.get(node.table)!.open, evaluation, reading);
  }
}

/** A step for each operator, each after those that it reads. */
function generatedSteps(node: Plan, steps: Map<Plan, GeneratedStepJson> = new Map()): Map<Plan, GeneratedStepJson> {
  if (steps.has(node)) return steps;
  const from = inputsOf(node).map((input) => generatedSteps(input, steps).get(input)!.name);
  return steps.set(node, {
    name: `${node.kind} ${steps.size + 1}`,
    type: node.kind,
    from,
    description: describeNode(node),
  });
}

function logInto(lines: LogLineJson[], upTo: LogLevel, clock: Clock): Log {
  return (level, message) => {
    if (LOG_LEVELS.indexOf(level) > LOG_LEVELS.indexOf(upTo) || lines.length > MAX_LOG_LINES) return;
    const text = lines.length < MAX_LOG_LINES ? message : `Only the first ${MAX_LOG_LINES} lines are kept`;
    lines.push({ at: new Date(clock.now()).toISOString(), level, message: text });
  };
}
