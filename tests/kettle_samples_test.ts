// Other people's Kettle files, which lie beside the project and are no part of it.
import assert from "node:assert/strict";
import { cpSync, existsSync, readdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { type Batch, rowsOf } from "../engine/batch.ts";
import { systemClock } from "../engine/clock.ts";
import { describeError } from "../engine/errors.ts";
import type { RunListener } from "../engine/events.ts";
import { problemsOf } from "../engine/problems.ts";
import { convertFile } from "../services/convert.ts";
import { ProjectLauncher } from "../services/launcher.ts";
import { isKettle } from "../services/project/files.ts";
import { type Definition, Project } from "../services/project/project.ts";
import { runRecorded } from "../services/run_recorded.ts";
import { checkJobUnit } from "../services/runs/jobs.ts";
import { UnitChecker } from "../services/units.ts";

const SAMPLES = join(import.meta.dirname!, "../../shared/kettle");
/** The only place that the test may write to. */
const COPY = join(tmpdir(), `kettle-samples-${crypto.randomUUID()}`);

/** Why each file that does not open is refused. */
const REFUSED: Record<string, RegExp> = {
  "0004-concat-with-trim.hpl": /holds Java code/,
  "missing_referenced_ktr.kjb": /There is no file "some_non_existing_trans.ktr"/,
  "Check if a column exists - Basic example.ktr": /\(ColumnExists\): This type of step/,
  "Table Output - Tablename in field.ktr": /A table's name from a field/,
  "amq-consumer.ktr": /address other than tcp:/,
  "jms-generate-produce.ktr": /address other than tcp:/,
  "jms-consumer.ktr": /<DESTINATION> is missing/,
  "consumerParent.ktr": /<clusterName> is missing/,
  "batchAndDurationNaN.ktr": /must be a whole number/,
  "zeroBatchAndDuration.ktr": /no batch would close/,
};
/** Its run is meant to fail. */
const FAILS = "convertStringToDateNotLenient.ktr";

/** Steps and entries that reach a server or a shell, and paths that do not begin in the project. */
const REACHES_OUT = new RegExp(
  [
    /"type":"(\w+-(consumer|producer)|(table|database|mongodb)-\w+|rest-client|execute-sql|shell|http)"/,
    /"(file|folder|path|to)":"(\/|\w:|\$\{(?!PROJECT_HOME|Internal\.))/,
  ].map(({ source }) => source).join("|"),
);
const TAKES_LONG = /"type":"delay"|"count":\d{5}/;
/** What differs from run to run. */
const VARIES = /"system-info"|-executor"|random|now\(|new Date\(\)/;

/** Copies the samples, which may be read-only, and lists the Kettle files. */
function copiedFiles() {
  cpSync(SAMPLES, COPY, { recursive: true, dereference: true });
  const paths = readdirSync(COPY, { recursive: true }).map((name) => join(COPY, String(name))).sort();
  for (const path of [COPY, ...paths]) Deno.chmodSync(path, 0o700);
  return paths.filter(isKettle);
}

/** What `check` has against a file, and what it and its children become. */
async function checked(project: Project, file: string) {
  const definitions = new Set<Definition>(), problems = [];
  try {
    for (const definition of definitions.add(await project.load(file))) {
      if (definition.kind === "job") {
        const found = await checkJobUnit(project, definition);
        problems.push(...found.problems);
        for (const child of found.children) definitions.add(child);
      } else {
        const found = await new UnitChecker(project).check(definition);
        problems.push(...found.problems);
        for (const child of found.unit?.revisions.keys() ?? []) definitions.add(await project.load(child));
      }
    }
  } catch (error) {
    problems.push(...problemsOf(error));
  }
  return {
    why: problems.filter(({ code }) => code !== "undefined_parameter").map(describeError).join("\n"),
    written: JSON.stringify(Array.from(definitions, (each) => each.kind === "job" ? each.entries : each.steps)),
  };
}

/** Every step's rows, or the entries that a job ran, or why the run failed. */
async function outcomeOf(project: Project, file: string) {
  const ran: string[] = [];
  const listener: RunListener = (event) => event.type === "entry" && ran.push(event.entry.name);
  const quiet = { user: "test", log: () => {}, listener };
  try {
    const definition = await project.load(file);
    if (definition.kind !== "job") {
      const compiled = await project.compile(definition);
      const rows = Object.fromEntries(compiled.steps.map(({ name }) => [name, [] as unknown[]]));
      const sinks = new Map(
        compiled.steps.map(({ name }) => [name, (batch: Batch) => void rows[name].push(...rowsOf(batch))]),
      );
      await runRecorded(compiled, { ...quiet, clock: systemClock, sinks });
      return rows;
    }
    const { success } = await new ProjectLauncher(project).launch(file, quiet);
    return { success, ran };
  } catch (error) {
    return problemsOf(error)[0].message;
  }
}

const sizesOf = (outcome: string | object) =>
  typeof outcome === "string" ? outcome : Object.entries(outcome).map(([step, rows]) => [step, rows.length ?? rows]);

Deno.test({
  name: "each sample in ../shared/kettle opens or is refused for a known reason, and gives the same rows as YAML",
  ignore: !existsSync(SAMPLES),
  permissions: { read: true, write: [COPY], env: true, sys: true, net: false, run: false },
  async fn() {
    using _ = { [Symbol.dispose]: () => Deno.removeSync(COPY, { recursive: true }) };
    let compared = 0;
    for (const [folder, files] of Map.groupBy(copiedFiles(), dirname)) {
      const project = await Project.open(folder);
      for (const file of files) {
        const name = basename(file), { why, written } = await checked(project, file), yaml = `${file}.yaml`;
        assert.match(why, REFUSED[name] ?? /^$/, `${name}: ${why || "it opens"}`);
        if (why) continue;
        const definition = await project.load(file), reachesOut = REACHES_OUT.test(written);
        // Converting it would ask its database for types.
        if (reachesOut && definition.kind !== "job" && definition.pending?.matters()) continue;
        await Deno.writeTextFile(yaml, await convertFile(file));
        assert.equal((await checked(project, yaml)).why, "", name);
        if (reachesOut || TAKES_LONG.test(written)) continue;
        const before = await outcomeOf(project, file), after = await outcomeOf(project, yaml);
        assert.equal(typeof before === "string", name === FAILS, `${name}: ${before}`);
        const stable = (outcome: string | object) => VARIES.test(written) ? sizesOf(outcome) : outcome;
        assert.deepEqual(stable(after), stable(before), name);
        compared++;
      }
    }
    assert.ok(compared > 70, `Only ${compared} files ran`);
  },
});
