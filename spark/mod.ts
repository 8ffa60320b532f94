import { quoted } from "../engine/errors.ts";
import { mapSteps } from "../engine/runner/map_steps.ts";
import { withoutAnySecret } from "../engine/secrets.ts";
import type { CompiledStep, CompiledTransformation } from "../engine/step.ts";
import type { Spark } from "./application.ts";
import { finiteOnSpark, programsOf } from "./finite.ts";
import { place } from "./placement.ts";
import type { Program, View } from "./program.ts";
import { mapTexts } from "./sql_text.ts";
import { SparkStream } from "./stream.ts";

/** A transformation as Spark would run it. */
export interface SparkPlan {
  /** It runs like any other, and starts Spark when it does. */
  runnable(spark: Spark): CompiledTransformation;
  /** Its Spark SQL, for people. */
  explain(): string;
}

/**
 * Nothing is started. When `offline`, no database is asked either.
 * @throws SamovarError naming each step that cannot run there.
 */
export async function planForSpark(compiled: CompiledTransformation, offline?: boolean): Promise<SparkPlan> {
  const streams = new Map<CompiledStep, SparkStream>();
  for (const step of compiled.steps) {
    if ("endless" in step.prepared) {
      streams.set(step, await SparkStream.of(compiled, step as SparkStream["step"], offline));
    }
  }
  if (streams.size > 0) {
    return {
      runnable: (spark) =>
        mapSteps(compiled, (step) => ({ prepared: streams.get(step)?.prepared(spark) ?? step.prepared })),
      explain: () =>
        [
          ...streams.values().map(({ step, consumer, program, views }) =>
            `-- Step ${quoted(step.name)}: a batch of Kafka's records every ${consumer.batch.duration} ms\n` +
            explained(program, views) + onHost(program.compiled, [program])
          ),
          onHost(compiled, [], new Set(streams.keys())),
        ].join(""),
    };
  }
  const placement = await place(compiled, { isChild: false, offline }), programs = programsOf(compiled, placement);
  return {
    runnable: (spark) => finiteOnSpark(compiled, placement, spark),
    explain: () => programs.map((program) => explained(program)).join("") + onHost(compiled, programs),
  };
}

function explained({ sources, views, timeZone }: Program, before: readonly View[] = []): string {
  const given = sources.map((source) =>
    source.kind === "jdbc"
      ? `-- ${source.view} is read by JDBC: ${JSON.stringify(source.sql)}\n`
      : `-- ${source.view} holds the rows that this host hands to step ${quoted(source.step.name)}\n`
  );
  const statements = [...before, ...views].map(({ name, sql, kept, step }, i, all) =>
    `${step === all[i - 1]?.step ? "" : `\n-- Step ${quoted(step)}\n`}` +
    `${kept ? "CACHE LAZY TABLE" : "CREATE TEMPORARY VIEW"} ${name} AS\n${mapTexts(sql, withoutAnySecret)};\n`
  );
  return `SET TIME ZONE '${timeZone}';\n${withoutAnySecret(given.join(""))}${statements.join("")}\n`;
}

function onHost(
  { steps }: CompiledTransformation,
  programs: readonly Program[],
  others = new Set<CompiledStep>(),
): string {
  return steps.filter((step) => !others.has(step) && !programs.some((program) => program.has(step)))
    .map(({ name, type }) => `-- Step ${quoted(name)} (${type}) runs on this host\n`).join("");
}
