import assert from "node:assert/strict";
import type { Buffer } from "node:buffer";
import { freePort, range, startProcess, until } from "../tests/support/project.ts";
import { openSocket, startPlant } from "./live/plant.ts";
import { Tally } from "./live/tally.ts";
import { cpuSeconds, type Figure, median, peakMegabytes, RUNS } from "./measure.ts";
import { QUERY } from "./mqtt/samovar.ts";
import { canRunTrials, packetsOf } from "./mqtt/trial.ts";
import { checkGroups, GROUPING } from "./mqtt/workloads.ts";

/** Rows in a window, which makes a frame of about a kilobyte. */
const WINDOW = 50;
/** Frames that viewers get in one run. */
const DELIVERIES = 150_000;
const CONNECTING_AT_ONCE = 500;
const TARGET = 0.9;

/** A server and its viewers. */
interface Side {
  readonly pid: number;
  readonly tally: Tally;
  /** How many windows it has been given. */
  given: number;
  give(from: number, to: number): void;
}

/** Connects the viewers. Each must get the frames in order; the first to get a new one adds it to them. */
async function gather(
  viewers: number,
  frames: Buffer[],
  connect: (onFrame: (frame: Buffer) => void) => Promise<unknown>,
): Promise<Tally> {
  const tally = new Tally();
  const join = (): Promise<unknown> => {
    let next = 0;
    return connect((frame) => {
      assert.ok(frame.equals(frames[next++] ??= frame), "A viewer got another frame than the others");
      tally.add();
    });
  };
  for (let n = 0; n < viewers; n += CONNECTING_AT_ONCE) await Promise.all(range(0, CONNECTING_AT_ONCE).map(join));
  return tally;
}

/** Frames per CPU second and per second. No window is given before every viewer has had the ones before. */
async function run(side: Side, viewers: number, together: number): Promise<{ cpu: number; wall: number }> {
  const cpu = cpuSeconds(side.pid), wall = performance.now();
  for (const end = side.given + DELIVERIES / viewers; side.given < end;) {
    side.give(side.given, side.given += together);
    await side.tally.reach(side.given * viewers);
  }
  return { cpu: DELIVERIES / (cpuSeconds(side.pid) - cpu), wall: 1000 * DELIVERIES / (performance.now() - wall) };
}

/** A batch holds so many windows, which close `together`. */
async function compare(viewers: number, together: number): Promise<Figure> {
  const frames: Buffer[] = [], port = freePort(), url = `ws://127.0.0.1:${port}`;
  await using plant = await startPlant({ rows: together * WINDOW, duration: 0 });
  await using loop = startProcess(Deno.execPath(), ["run", "-A", "bench/peers/broadcast.ts", `${port}`]);
  await until("the broadcast loop", () => loop.output.stdout);
  const sender = await openSocket(url);
  const sides: Side[] = [{
    pid: plant.server.pid,
    tally: await gather(viewers, frames, (onFrame) => plant.watch(QUERY, { mode: "rows", size: WINDOW }, onFrame)),
    given: 0,
    give: (from, to) => plant.publish(packetsOf(GROUPING, from * WINDOW, to * WINDOW)),
  }, {
    pid: loop.pid,
    tally: await gather(viewers, frames, async (onFrame) => (await openSocket(url)).on("message", onFrame)),
    given: 0,
    give: (from, to) => frames.slice(from, to).forEach((frame) => sender.send(frame)),
  }];
  const runs = sides.map(() => [] as { cpu: number; wall: number }[]);
  for (let round = 0; round <= RUNS; round++) {
    for (const [i, side] of sides.entries()) runs[i].push(await run(side, viewers, together));
  }
  frames.forEach((frame, i) => checkGroups(JSON.parse(String(frame)).rows, i * WINDOW, (i + 1) * WINDOW));
  // The first round warms up.
  const rate = (i: number, key: "cpu" | "wall"): number => median(runs[i].slice(1).map((each) => each[key]));
  const describe = (i: number): string =>
    `${Math.round(rate(i, "cpu") / 1000)} thousand frames per CPU second (${Math.round(rate(i, "wall") / 1000)} ` +
    `thousand a second, peak ${Math.round(peakMegabytes(sides[i].pid))} MB)`;
  const ratio = rate(0, "cpu") / rate(1, "cpu"), bytes = median(frames.map(({ length }) => length));
  return {
    name: `One feed to ${viewers} viewers, windows closing ${together} at a time, ` +
      `against a bare loop on ws and Deno ${Deno.version.deno}`,
    ratio,
    target: `at least ${TARGET}×`,
    met: ratio >= TARGET,
    detail: `${describe(0)} against ${describe(1)}; frames of ${bytes} bytes, none missed`,
  };
}

/** Samovar also takes in, stores and groups the messages. The loop is only handed the frames that Samovar made. */
export async function viewersBenchmark(): Promise<Figure[]> {
  if (!canRunTrials("viewers")) return [];
  const figures: Figure[] = [];
  for (const viewers of [1000, 5000]) for (const together of [1, 5]) figures.push(await compare(viewers, together));
  return figures;
}
