import assert from "node:assert/strict";
import type { RunEvent } from "../engine/events.ts";
import { ADMIN, numbers, openHost } from "./support/host.ts";
import { range, until } from "./support/project.ts";
import { seeded } from "./support/seeded.ts";
import { EagerThreads } from "./support/threads.ts";

const BATCH = 50;
type Served = Awaited<ReturnType<typeof openHost>>;

const child = (share: string) => ({
  transformation: "child",
  steps: [
    { name: "in", type: "stream-input" },
    { name: "json", type: "parse-json", fields: { n: "integer", device: "string", parts: "integer" } },
    { name: "out", type: "calculate", fields: { share } },
  ],
});

const files = () => ({
  "samovar.yaml": { limits: { threads: 2 } },
  "child.yaml": child("100 / parts"),
  "s.yaml": {
    transformation: "s",
    steps: [{
      name: "in",
      type: "http-consumer",
      batch: { rows: BATCH, duration: 0, concurrent: 3 },
      child: { file: "child.yaml", step: "out" },
    }],
    services: [{ name: "s", step: "in", streaming: {} }],
  },
});

function post({ host }: Served, messages: unknown[]) {
  const body = new TextEncoder().encode(messages.map((each) => JSON.stringify(each)).join("\n"));
  const request = { headers: { "content-type": "application/x-ndjson" }, body: () => Promise.resolve(body) };
  return host.ingest("s", request, ADMIN);
}

const settled = ({ rows }: Served, messages: number) =>
  until(
    `${messages} messages`,
    async () => (await rows("SELECT rows_out + rejected FROM system.services"))[0][0] === messages,
  );

/** What the mart is told of the child's runs, without times. */
const childRuns = (events: RunEvent[]) =>
  events.flatMap((event) =>
    event.type === "ended" && event.run.name === "child"
      ? [JSON.stringify([
        event.run.subject!.split(",")[0],
        event.outcome.status,
        event.outcome.steps.map(({ name, counters }) => [name, counters]),
      ])]
      : []
  ).sort();

Deno.test("a stream whose child runs on threads has the same rows, order, rejects, log and runs", async () => {
  const { int, pick } = seeded(7), threads = new EagerThreads();
  const messages = range(0, 20 * BATCH).map((n) =>
    int(0, 40) === 0 ? "broken" : { n, device: pick(["a", "é", null, `d${n}`]), parts: int(0, 30) }
  );
  const [actual, expected] = await Promise.all([threads, undefined].map(async (threads) => {
    await using served = await openHost(files(), { threads });
    await post(served, messages);
    await settled(served, messages.length);
    return {
      rows: await served.rows("SELECT n, device, share FROM s"),
      rejected: await served.rows("SELECT step, reason, payload FROM system.rejected"),
      firstWarning: served.logged.find((line) => line.startsWith("warn")),
      runs: childRuns(served.events),
    };
  }));
  assert.deepEqual(actual, expected);
  assert.ok(threads.moved === 20 && actual.runs.length === 20 && actual.rejected.length > 20 && actual.firstWarning);
});

Deno.test("batches on a thread that dies run again, and an edit reaches the threads", async () => {
  const threads = new EagerThreads(), batches = (from: number, to: number) => range(from * BATCH, to * BATCH);
  await using served = await openHost(files(), { threads });
  const send = (numbers: number[]) => post(served, numbers.map((n) => ({ n, parts: 1 })));
  await send(batches(0, 3));
  await settled(served, 3 * BATCH);

  // Ended in the turn that it is given the batch, so that it cannot have answered.
  for (const thread of await threads.living()) {
    const run = thread.run.bind(thread);
    thread.run = (...args) => {
      const running = run(...args);
      queueMicrotask(() => thread.end("it crashed"));
      return running;
    };
  }
  await send(batches(3, 6));
  await settled(served, 6 * BATCH);
  assert.ok(served.logged.some((line) => line.includes("A worker thread ended: it crashed")));

  served.write("child.yaml", child("0"));
  await served.host.replay("s", ADMIN);
  await send(batches(6, 8));
  await until("the edited child", async () => (await served.rows("SELECT COUNT(*) FROM s"))[0][0] === 8 * BATCH);
  assert.deepEqual(await served.rows("SELECT n, share FROM s"), batches(0, 8).map((n) => [n, n < 6 * BATCH ? 100 : 0]));
});

Deno.test("a regular service on a thread answers, stops at a limit and fails as it does on the main thread", async () => {
  const threads = new EagerThreads(), fields = { n: "row_number", tag: "'t' || n % 7", bad: "1 / (n - 40000)" };
  const [actual, expected] = await Promise.all([threads, undefined].map(async (threads) => {
    await using served = await openHost({
      "samovar.yaml": { limits: { threads: 2 } },
      "kept.yaml": numbers("kept", 39_999, {}, fields),
      "fresh.yaml": numbers("fresh", 50_000, { cache: false }, fields),
      "long.yaml": numbers("long", 1e12, { cache: false }, fields),
    }, { threads });
    const answers = [];
    for (const table of ["kept", "kept", "fresh"]) {
      const { rows, sourceRows, cache } = await served.query(`SELECT tag, SUM(n) FROM ${table} GROUP BY 1`);
      answers.push({ rows, sourceRows, cache });
    }
    const failure = await served.rows("SELECT MAX(bad) FROM fresh").catch(({ code, message }) => [code, message]);
    const first = await served.rows("SELECT n FROM long LIMIT 2");
    const ends = served.events.flatMap((event) => event.type === "ended" ? [event.outcome.status] : []);
    return { answers, failure, first, ends };
  }));
  assert.deepEqual(actual, expected);
  assert.deepEqual([threads.moved, actual.ends], [4, ["end", "end", "error", "end"]]);
});
