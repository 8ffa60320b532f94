import { once } from "node:events";
import { open } from "node:fs/promises";
import { createServer, type Server, type Socket } from "node:net";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Batches } from "../engine/batch.ts";
import type { Clock } from "../engine/clock.ts";
import { quoted, SamovarError } from "../engine/errors.ts";
import type { Log } from "../engine/log.ts";
import { runProgram } from "../engine/program.ts";
import { withoutSecrets } from "../engine/secrets.ts";
import type { SparkOptions } from "./connection.ts";
import { linesOf } from "./rows.ts";

const DRIVER = fileURLToPath(new URL("driver/main.py", import.meta.url));
const LOOPBACK = /^(?:local|spark:\/\/(?:127\.0\.0\.1|localhost):)/;
/** Why `spark-submit` ended, among all else that it prints. */
const TELLING = /^(?!\s|.* (?:INFO|WARN) |WARNING|Using Spark|Setting default|To adjust)/;

export interface Spark extends SparkOptions {
  /** What the connection's paths are relative to. */
  readonly directory: string;
}

export interface Surroundings {
  readonly name: string;
  readonly clock: Clock;
  readonly log: Log;
  readonly signal: AbortSignal;
}

/**
 * One run of `spark-submit`. The driver calls back on a socket in a private folder, gets its work and credentials there,
 * and ends as soon as that socket closes, however Samovar goes.
 */
export class Application implements AsyncDisposable {
  readonly #folder = Deno.makeTempDirSync({ prefix: "samovar-spark-" });
  readonly #stop = new AbortController();
  readonly #server: Server;
  readonly #socket: Promise<Socket>;
  #ended?: Promise<never>;
  readonly #staging: string;
  readonly #secrets: string[] = [];

  constructor(readonly spark: Spark, readonly surroundings: Surroundings) {
    const shared = spark.sharedFolder && resolve(spark.directory, spark.sharedFolder);
    this.#staging = join(shared ?? this.#folder, `samovar-rows-${crypto.randomUUID()}`);
    this.#server = createServer().listen(join(this.#folder, "socket"));
    this.#socket = once(this.#server, "connection").then(([socket]) => socket.on("error", () => {}));
    this.#socket.catch(() => {});
  }

  /** Writes rows where Spark can read them, and gives the path. */
  async stage(name: string, rows: Batches): Promise<string> {
    await Deno.mkdir(this.#staging, { recursive: true });
    const path = join(this.#staging, name);
    await using file = await open(path, "wx");
    let count = 0;
    for await (const batch of rows) {
      await file.writeFile(linesOf(batch, count));
      count += batch.length;
    }
    return path;
  }

  /** Starts Spark if need be, and waits for work of Samovar's own, unless the application ends first. */
  during<T>(work: Promise<T>): Promise<T> {
    return Promise.race([work, this.#ended ??= this.#submit()]);
  }

  /** Sends the driver its work, and gives the lines that it answers with. It throws when they end. */
  async *run(work: Record<string, unknown>, secrets: readonly (string | undefined)[]): AsyncGenerator<string[], never> {
    const { spark: { master, sharedFolder }, surroundings: { log } } = this;
    this.#secrets.push(...secrets.filter((secret) => secret !== undefined && secret !== "") as string[]);
    const socket = await this.during(this.#socket);
    const isShared = sharedFolder !== undefined || master.startsWith("local");
    socket.write(`${JSON.stringify({ ...work, isShared, staging: this.#staging })}\n`);
    let rest = "";
    for await (const chunk of socket.setEncoding("utf8").iterator({ destroyOnReturn: false })) {
      const lines = (chunk as string).split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop()!;
      yield lines.filter((line) => {
        if (line[0] !== "!") return true;
        const { error, note } = JSON.parse(line.slice(1));
        if (error) throw new SamovarError("run_failed", `Spark failed: ${this.#concealed(error)}`);
        log("info", this.#concealed(note));
        return false;
      });
    }
    return await this.#ended!;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#stop.abort();
    await this.#ended?.catch(() => {});
    this.#socket.then((socket) => socket.destroy(), () => {});
    this.#server.close();
    for (const folder of [this.#staging, this.#folder]) await Deno.remove(folder, { recursive: true }).catch(() => {});
  }

  #concealed(message: string): string {
    return this.#secrets.reduce((rest, secret) => rest.replaceAll(secret, "…"), withoutSecrets(message));
  }

  async #submit(): Promise<never> {
    const { submit, master, directory } = this.spark, { clock, log } = this.surroundings, cwd = this.#folder;
    const signal = AbortSignal.any([this.surroundings.signal, this.#stop.signal]), told: string[] = [];
    // Settings may hold credentials, so they go in a file.
    const settings = this.#settings();
    this.#secrets.push(
      ...Object.keys(settings).flatMap((key) =>
        /secret|password|token/i.test(key) && settings[key].length > 5 ? [settings[key]] : []
      ),
    );
    await Deno.writeTextFile(join(cwd, "settings"), propertiesOf(settings));
    const program = submit.includes("/") ? resolve(directory, submit) : submit;
    const { code } = await runProgram({
      command: [program, "--properties-file", "settings", "--load-spark-defaults", DRIVER, cwd],
      env: { ...LOOPBACK.test(master) && { SPARK_LOCAL_IP: "127.0.0.1" }, ...Deno.env.toObject() },
      cwd,
      clock,
      signal,
      line: (line) => {
        log("debug", `Spark: ${this.#concealed(line)}`);
        if (TELLING.test(line) && told.push(line.slice(0, 300)) > 3) told.shift();
      },
    }).catch((error) => {
      if (!(error instanceof SamovarError && error.code === "not_found")) throw error;
      const advice =
        'Install Spark 4, as with "pip install pyspark", or give its path as "submit" in a spark connection';
      throw new SamovarError(
        "unavailable",
        `Spark is needed, but there is no program ${quoted(submit, 200)}. ${advice}`,
      );
    });
    signal.throwIfAborted();
    const why = told.length > 0 ? `: ${this.#concealed(told.join("; "))}` : "";
    throw new SamovarError("unavailable", `Spark's driver ended with the status ${code}${why}`);
  }

  #settings(): Record<string, string> {
    const { master, jars, directory, settings = [] } = this.spark;
    const paths = jars.map((jar) => /^\w+:/.test(jar) ? jar : resolve(directory, jar));
    return {
      "spark.app.name": `Samovar: ${this.surroundings.name}`,
      "spark.ui.enabled": "false",
      "spark.ui.showConsoleProgress": "false",
      "spark.log.level": "WARN",
      // Spark writes each plan out for its UI, at a cost that grows fast with the views that are kept.
      "spark.sql.maxPlanStringLength": "1000",
      "spark.sql.ui.explainMode": "simple",
      "spark.sql.inMemoryColumnarStorage.compressed": "false",
      ...paths.length > 0 && { "spark.jars": paths.join() },
      ...LOOPBACK.test(master) && { "spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1" },
      ...master.startsWith("local") && {
        "spark.driver.memory": "1g",
        "spark.local.dir": this.#folder,
        "spark.sql.shuffle.partitions": String(Math.min(navigator.hardwareConcurrency, 8)),
        "spark.sql.adaptive.enabled": "false",
      },
      ...Object.fromEntries(settings),
      "spark.master": master,
      "spark.submit.deployMode": "client",
    };
  }
}

function propertiesOf(settings: Record<string, string>): string {
  const escaped = (text: string): string =>
    text.replace(/[^\w.]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return Object.entries(settings).map(([key, value]) => `${escaped(key)}=${escaped(value)}\n`).join("");
}
