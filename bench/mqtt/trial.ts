import { Buffer } from "node:buffer";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { generate } from "mqtt-packet";
import { MOSQUITTO, mosquitto } from "../../tests/support/mosquitto.ts";
import { range, tempProject, until } from "../../tests/support/project.ts";
import { cpuSeconds, peakMegabytes } from "../measure.ts";
import { type Contender, type Started, TOPIC } from "./contender.ts";
import type { Workload } from "./workloads.ts";

const BURST = 1000;
/** The publisher keeps this far ahead of the results, and goes on so far past the end, which empties any buffer. */
const AHEAD = 30_000;
const PATIENCE_MS = 60_000;

/** What one run cost, from the end of its warm-up. */
export interface Trial {
  readonly perCpuSecond: number;
  readonly perSecond: number;
  readonly peakMegabytes: number;
}

export interface TrialOptions {
  readonly workload: Workload;
  readonly warmUp: number;
  readonly messages: number;
  /** Called while the contender still runs. */
  afterwards?(started: Started): Promise<void>;
}

export function canRunTrials(benchmark: string): boolean {
  const can = MOSQUITTO !== undefined && Deno.build.os === "linux";
  if (!can) console.error(`The ${benchmark} benchmark is left out: it needs Linux and mosquitto.`);
  return can;
}

const bursts = new Map<Workload, Buffer[]>();

/** The messages from one number up to another, as QoS 1 PUBLISH packets. */
export function packetsOf({ message }: Pick<Workload, "message">, from: number, to: number): Buffer {
  const fixed = { cmd: "publish", topic: TOPIC, qos: 1, dup: false, retain: false } as const;
  const packet = (n: number): Buffer => generate({ ...fixed, messageId: n % 65_535 + 1, payload: message(n) });
  return Buffer.concat(range(from, to).map(packet));
}

/** Each is made once. */
function burstsOf(workload: Workload, messages: number): Buffer[] {
  const made = bursts.getOrInsert(workload, []);
  for (let n = made.length * BURST; n < messages; n += BURST) made.push(packetsOf(workload, n, n + BURST));
  return made;
}

/** Says what the program printed, if it ends or `work` fails. */
export function blaming<T>(
  { name }: Pick<Contender, "name">,
  { process: { output, exited } }: Pick<Started, "process">,
  work: Promise<T>,
): Promise<T> {
  const ended = exited.then((code) => Promise.reject(new Error(`It exited with ${code}`)));
  return Promise.race([work, ended]).catch((cause) => {
    throw new Error(`${name} failed:\n${output.stdout.slice(-1000)}${output.stderr.slice(-1000)}`, { cause });
  });
}

/** Starts the contender and a broker, sends messages as fast as they are done, and checks all the output. */
export async function trial(contender: Contender, options: TrialOptions): Promise<Trial> {
  const { workload, warmUp, messages } = options, packets = burstsOf(workload, warmUp + messages + AHEAD);
  await using broker = await mosquitto({ config: "allow_anonymous true\nlog_type subscribe" });
  using folder = tempProject();
  const started = contender.start(workload.job(folder.directory), broker.port, folder.directory);
  await using process = started.process;
  await using publisher = connect(broker.port, "127.0.0.1").resume().on("error", () => {});
  publisher.write(generate({ cmd: "connect", clientId: "load" }));
  const progress = workload.progress(started, folder.directory);
  let sent = 0;

  async function reach(goal: number): Promise<{ done: number; cpu: number; wall: number }> {
    for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(2)) {
      const done = progress();
      if (done >= goal) return { done, cpu: cpuSeconds(process.pid), wall: performance.now() / 1000 };
      for (; sent < done + AHEAD; sent += BURST) publisher.write(packets[sent / BURST]);
    }
    throw new Error(`Only ${progress()} of ${sent} messages were done`);
  }

  async function measure(): Promise<Trial> {
    await started.watching;
    await until("a subscription", () => broker.output.stderr.includes("plant/"));
    const from = await reach(warmUp), to = await reach(warmUp + messages), peak = peakMegabytes(process.pid);
    workload.check(started, folder.directory, warmUp + messages);
    await options.afterwards?.(started);
    const done = to.done - from.done;
    return { perCpuSecond: done / (to.cpu - from.cpu), perSecond: done / (to.wall - from.wall), peakMegabytes: peak };
  }
  return await blaming(contender, started, measure());
}
