import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { systemClock } from "../../engine/clock.ts";
import type { StepReport } from "../../engine/events.ts";
import { openProject, outputsOf } from "../support/transformation.ts";

const CACHE = join(Deno.env.get("XDG_CACHE_HOME") ?? join(homedir(), ".cache"), "samovar", "spark");
const listed = (folder: string) => existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];

export const SPARK_HOME = join(listed(join(CACHE, "python", "lib"))[0] ?? CACHE, "site-packages", "pyspark");
export const hasSpark = existsSync(SPARK_HOME);
if (Deno.env.get("CI") && !hasSpark) throw new Error("Spark is not installed");

/** A JVM that starts soon, for little work. */
export const QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData";

export const sparkConnection = (settings: Record<string, string> = {}) => ({
  type: "spark",
  master: "local[2]",
  submit: join(SPARK_HOME, "bin", "spark-submit"),
  jars: listed(join(CACHE, "jars")),
  settings: {
    "spark.driver.extraJavaOptions": QUICK_JVM,
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.codegen.wholeStage": "false",
    ...settings,
  },
});

export type Step = { name: string; type: string; [option: string]: unknown };

/** A project with these steps, to run on either engine. */
export async function bothEngines(steps: Step[], settings: Record<string, unknown> = {}, files = {}) {
  const connections = { spark: sparkConnection(), ...settings.connections as object };
  const opened = await openProject({
    ...files,
    "samovar.yaml": JSON.stringify({ ...settings, connections }),
    "main.yaml": JSON.stringify({ transformation: "t", steps }),
  });
  const { project } = opened, definition = await project.loadTransformation(join(project.directory, "main.yaml"));
  const compile = (engine: "local" | "spark") => project.compile(definition, {}, { engine });
  async function run(engine: "local" | "spark", names: string[]) {
    let reports: readonly StepReport[] = [];
    const options = { clock: systemClock, onEnd: (ended: typeof reports) => reports = ended };
    const rows = await outputsOf(await compile(engine), options, names) as Record<string, unknown[][]>;
    return { rows, counters: Object.fromEntries(reports.map(({ name, counters }) => [name, counters])) };
  }
  return { ...opened, compile, run };
}

const textOf = (path: string) => {
  try {
    return Deno.readTextFileSync(path);
  } catch {
    return "";
  }
};

/** Of a process that has ended, it is empty. */
export const commandLineOf = (pid: number) => textOf(`/proc/${pid}/cmdline`).replaceAll("\0", " ");

/** The processes below this one, parents first. */
export function descendantsOf(pid: number): number[] {
  const children = listed(`/proc/${pid}/task`).flatMap((task) => textOf(`${task}/children`).match(/\d+/g) ?? []);
  return children.map(Number).flatMap((child) => [child, ...descendantsOf(child)]);
}

export const driverOf = (samovar: number) =>
  descendantsOf(samovar).find((pid) => /java .*SparkSubmit/.test(commandLineOf(pid)));
