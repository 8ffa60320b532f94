import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, renameSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { findProgram } from "../../tests/support/programs.ts";
import { startProcess } from "../../tests/support/project.ts";
import { EVERY, type KafkaContender, LATENESS, SIZE, type Window } from "../kafka/workload.ts";

const HOME = join(Deno.env.get("XDG_CACHE_HOME") ?? join(homedir(), ".cache"), "samovar-bench");
const JARS = join(HOME, "flink"), CLASSES = join(HOME, "flink-job");
const SOURCES = fileURLToPath(new URL("./flink", import.meta.url));
/** The collector that spends the least CPU, with room for short-lived records to die young. */
const JVM = ["-XX:+UseSerialGC", "-Xms1g", "-Xmx1g", "-XX:-UsePerfData"];

/** Flink in one JVM, once for each of its two APIs. It is fetched into the user's cache folder on first use. */
export function flink(): KafkaContender[] {
  const java = findProgram("java"), javac = findProgram("javac"), maven = findProgram("mvn");
  if (!java || !javac || !maven) {
    console.error("Flink is left out: it needs java, javac (17 or later) and mvn on the PATH.");
    return [];
  }
  if (!existsSync(JARS)) {
    console.error(`Fetching Flink into ${JARS}`);
    const pom = join(SOURCES, "pom.xml");
    execFileSync(maven, ["-q", "-B", "-f", pom, "dependency:copy-dependencies", `-DoutputDirectory=${JARS}.part`]);
    renameSync(`${JARS}.part`, JARS);
  }
  const classPath = [CLASSES, join(JARS, "*")].join(delimiter);
  execFileSync(javac, ["-proc:none", "-cp", classPath, "-d", CLASSES, join(SOURCES, "Windows.java")]);
  const version = /flink-runtime-(\S+)\.jar/.exec(readdirSync(JARS).join(" "))![1];
  const runtime = execFileSync(java, ["--version"], { encoding: "utf8" }).split(" ", 2).join(" ");
  return ["DataStream", "SQL"].map((api) => ({
    name: `Flink ${version} (${api}) on ${runtime}`,
    start(brokerPort, topic, folder) {
      const seconds = [SIZE, EVERY, LATENESS].map((ms) => `${ms / 1000}`);
      const job = ["Windows", api, pathToFileURL(folder).href, `127.0.0.1:${brokerPort}`, topic, ...seconds];
      const process = startProcess(java, [...JVM, `-Djava.io.tmpdir=${folder}`, "-cp", classPath, ...job]);
      const windows: Window[] = [];
      let rest = "";
      function count(): number {
        const lines = (rest + process.output.stdout).split("\n");
        [rest, process.output.stdout] = [lines.pop()!, ""];
        for (const line of lines) {
          const [end, machine, n, average, max] = line.slice("+I[".length, -1).split(", ");
          if (windows.at(-1)?.end !== +end) windows.push({ end: +end, groups: [] });
          windows.at(-1)!.groups.push([machine, +n, +average, +max]);
        }
        // Every window has the same machines.
        return windows.length -
          (windows.length > 1 && windows.at(-1)!.groups.length === windows[0].groups.length ? 0 : 1);
      }
      return { process, count, windows: () => windows };
    },
  }));
}
