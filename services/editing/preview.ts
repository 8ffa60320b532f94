import { type Batch, rowsOf, sliceBatch } from "../../engine/batch.ts";
import type { Clock } from "../../engine/clock.ts";
import { quoted, SamovarError } from "../../engine/errors.ts";
import type { Log } from "../../engine/log.ts";
import type { Environment } from "../../engine/runner/compile.ts";
import { traceColumn } from "../../engine/runner/trace.ts";
import type { CompiledTransformation } from "../../engine/step.ts";
import { toJson } from "../../engine/values/convert.ts";
import { columnsJson } from "../../engine/values/json_rows.ts";
import { sourcesOf } from "../../streaming/batch_runner.ts";
import type { PreviewResponse, StepJson } from "../../wire/files.ts";
import type { LiveUnit } from "../live/live_unit.ts";
import { needsParent, type Project } from "../project/project.ts";
import type { Governor } from "../query/governor.ts";
import { stepRows } from "../regular/step_rows.ts";
import { runOnce } from "../run_once.ts";
import { stepNamed, upstreamOf } from "../steps.ts";
import { withoutWriters } from "../without_writers.ts";
import { parentsOf } from "./outline.ts";
import { withTaps } from "./tap.ts";

const MAX_ROWS = 100;
const MAX_NOTES = 10;
/** How long a stream is listened to, unless it gives rows sooner. */
const LISTEN_MS = 10_000;

/** A step, in a transformation that can run by itself. */
export interface Target {
  readonly compiled: CompiledTransformation;
  readonly step: string;
}

export interface PreviewOptions {
  readonly clock: Clock;
  readonly governor: Governor;
  streamOf(file: string): LiveUnit | undefined;
  readonly user: string;
  readonly signal: AbortSignal;
}

/** A step of a consumer's child is reached through that consumer, which is made to put out the step's rows. */
export async function targetOf(
  project: Project,
  file: string,
  step: string,
  planQuery: Environment["planQuery"],
): Promise<Target> {
  const definition = await project.loadTransformation(file);
  if (!definition.steps.some(({ name }) => name === step)) {
    throw new SamovarError("not_found", `There is no step ${quoted(step)}`);
  }
  for (const parent of parentsOf(file, project)) {
    if (parent.kind === "job" || needsParent(parent)) continue;
    const compiled = await project.compile(parent, {}, { planQuery, engine: "local" });
    const source = sourcesOf(compiled).find(({ prepared }) =>
      prepared.endless.child?.transformation.definition.file === file
    );
    if (!source) continue;
    const { endless } = source.prepared, transformation = upTo(endless.child!.transformation, step);
    const { fields } = stepNamed(transformation, step).prepared;
    const prepared = { fields, endless: { ...endless, child: { ...endless.child, transformation, step } } };
    return { compiled: { ...compiled, steps: [{ ...source, prepared }] }, step: source.name };
  }
  if (needsParent(definition)) {
    throw new SamovarError("not_supported", "Its rows come from whatever runs it, so preview a step of that file");
  }
  return { compiled: upTo(await project.compile(definition, {}, { planQuery, engine: "local" }), step), step };
}

function upTo(compiled: CompiledTransformation, step: string): CompiledTransformation {
  const needed = upstreamOf(stepNamed(compiled, step));
  return { ...compiled, steps: compiled.steps.filter(({ name }) => needed.has(name)) };
}

export function describeStep({ compiled, step: name }: Target): StepJson {
  const step = stepNamed(compiled, name), { fields } = step.prepared;
  const sources = compiled.steps.filter(({ prepared }) => "pushdown" in prepared && prepared.pushdown).map((
    source,
  ) => ({
    step: source.name,
    mapping: fields.flatMap(({ name: column }, i) => {
      const field = traceColumn(step, i, source.name);
      return field === undefined ? [] : [{ column, source: source.prepared.fields[field].name }];
    }),
  }));
  return { columns: columnsJson(fields), streaming: step.streaming, sources };
}

/** A step's first rows. No output step runs, and a broker is read by a tap or under a passing identity. */
export async function previewStep({ compiled, step }: Target, options: PreviewOptions): Promise<PreviewResponse> {
  const { clock, governor, user, signal } = options;
  const live = options.streamOf(compiled.definition.file);
  await live?.started();
  const quiet = withTaps(withoutWriters(compiled), live?.main);
  const { streaming, prepared: { fields } } = stepNamed(quiet, step);
  const rows: PreviewResponse["rows"] = [], notes = new Set<string>();
  const log: Log = (level, message) => {
    if ((level === "warn" || level === "error") && notes.size < MAX_NOTES) notes.add(message);
  };
  const take = (batch: Batch): void => {
    const wanted = sliceBatch(batch, 0, Math.min(batch.length, MAX_ROWS + 1 - rows.length));
    rows.push(...rowsOf(wanted).map((row) => row.map((value, i) => toJson(value, fields[i].type))));
  };
  const run = { clock, log, user, listener(): void {} };
  using _place = governor.admit();
  if (streaming) {
    const enough = new AbortController(), cancel = clock.after(LISTEN_MS, () => enough.abort());
    const print = { step, begin(): void {}, rows: (batch: Batch) => (take(batch), enough.abort()) };
    await runOnce(quiet, { ...run, print, signal: AbortSignal.any([signal, enough.signal]) }).finally(cancel);
  } else {
    for await (const batch of governor.govern(signal, (allowance) => stepRows(quiet, step, { ...run, ...allowance }))) {
      take(batch);
      if (rows.length > MAX_ROWS) break;
    }
  }
  const more = streaming || rows.length > MAX_ROWS;
  return { columns: columnsJson(fields), rows: rows.slice(0, MAX_ROWS), more, notes: [...notes] };
}
