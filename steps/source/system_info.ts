import { hostname, userInfo } from "node:os";
import { dirname } from "node:path";
import * as z from "zod";
import type { Batch } from "../../engine/batch.ts";
import { constantColumn } from "../../engine/column.ts";
import type { Run } from "../../engine/events.ts";
import { namedValues } from "../../engine/options.ts";
import { defineStep, type StepIo } from "../../engine/step.ts";
import type { Type, Value } from "../../engine/types.ts";
import { dateOfTimestamp, startOfDate, timestampFromMillis } from "../../engine/values/time.ts";
import { samePlaces } from "../columns.ts";
import { requireDistinct } from "../fields.ts";

type Fact = readonly [Type, (io: StepIo) => Value];

const today = ({ evaluation }: StepIo): number => dateOfTimestamp(evaluation.now, evaluation.timeZone);
const dayStart = (days: number): Fact => ["timestamp", (io) => startOfDate(today(io) + days, io.evaluation.timeZone)];
const rootOf = (run: Run): Run => run.parent ? rootOf(run.parent) : run;

function systemUser(): string | null {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no account.
    return null;
  }
}

const FACTS = {
  "now": ["timestamp", ({ clock }) => timestampFromMillis(clock.now())],
  "run-start": ["timestamp", ({ evaluation }) => evaluation.now],
  "root-run-start": ["timestamp", ({ context }) => timestampFromMillis(rootOf(context.run).startedAt)],
  "today": ["date", today],
  "yesterday": ["date", (io) => today(io) - 1],
  "today-start": dayStart(0),
  "yesterday-start": dayStart(-1),
  "tomorrow-start": dayStart(1),
  "time-zone": ["string", ({ evaluation }) => evaluation.timeZone],
  "host-name": ["string", hostname],
  "process-id": ["integer", () => Deno.pid],
  "system-user": ["string", systemUser],
  "user": ["string", ({ context }) => context.run.user],
  "run-id": ["string", ({ context }) => context.run.id],
  "parent-run-id": ["string", ({ context }) => context.run.parent?.id ?? null],
  "transformation-name": ["string", ({ context }) => context.run.name],
  "transformation-file": ["string", ({ context }) => context.run.file],
  "transformation-folder": ["string", ({ context }) => dirname(context.run.file)],
} satisfies Record<string, Fact>;

const FACT_NAMES = Object.keys(FACTS) as (keyof typeof FACTS)[];

export const systemInfo = defineStep({
  type: "system-info",
  description: "Puts out one row of facts about the run and its host, or adds them to each row of an input. " +
    "`now` is read as rows pass; the days are those of the run's start, in the project's time zone. " +
    "`user` started the run, and `system-user` owns the process.",
  example: `name: stamp
type: system-info
fields: { loaded_at: run-start, host: host-name }`,
  options: z.strictObject({
    fields: namedValues(z.enum(FACT_NAMES)).refine((fields) => fields.size > 0, "Declare at least one field")
      .describe(`What each field holds: ${FACT_NAMES.map((name) => `\`${name}\``).join(", ")}.`),
  }),
  input: "optional",
  prepare(options, context) {
    const { input } = context;
    const facts = Array.from(options.fields.values(), (name): Fact => FACTS[name]);
    const fields = [...input, ...Array.from(options.fields.keys(), (name, i) => ({ name, type: facts[i][0] }))];
    requireDistinct(context, fields.map(({ name }) => name), (i) => ["fields", fields[i].name]);
    return {
      fields,
      origins: samePlaces(input),
      async run(io) {
        const batches: Iterable<Batch> | StepIo["input"] = input.length > 0 ? io.input : [{ length: 1, columns: [] }];
        for await (const batch of batches) {
          const added = facts.map(([type, read]) => constantColumn(type, read(io), batch.length));
          await io.emit({ ...batch, columns: [...batch.columns, ...added] });
        }
      },
    };
  },
});
