import assert from "node:assert/strict";
import { SamovarError } from "../engine/errors.ts";
import { range } from "../tests/support/project.ts";
import { seeded } from "../tests/support/seeded.ts";
import { streamRig } from "../tests/support/stream.ts";

const numbered = (from: number, to: number, more = {}) => range(from, to).map((n) => ({ n, ...more }));
const HOOK = [{ name: "hook", type: "hook" }];
const EACH = { rows: 1, duration: 0 };

Deno.test("whatever was acknowledged is in the service once and in order, wherever the crashes fall", async () => {
  for (let seed = 0; seed < 12; seed++) {
    const { int, pick } = seeded(seed);
    const batch = { rows: pick([1, 7, 1000]), duration: "10ms", concurrent: pick([1, 3]) };
    const steps = [{ name: "count", type: "sequence", field: "place", start: 0 }];
    await using rig = await streamRig({ consumer: { batch, deduplicate: "message ->> 'n'" }, steps });
    let acknowledged = 0;
    for (let round = 0; round < 6; round++) {
      // As a broker does, it sends again whatever was not acknowledged.
      for (let sent = acknowledged, left = int(1, 6); left > 0; left--) {
        const end = sent + int(1, 20);
        rig.send(numbered(sent, sent = end)).then(() => acknowledged = Math.max(acknowledged, end));
        await pick([() => {}, () => rig.wall.advance(int(0, 15)), () => rig.advance(int(0, 15))])();
      }
      await rig.crash();
      if (int(0, 1)) acknowledged = Math.max(0, acknowledged - int(0, 5));
      await rig.start();
    }
    await rig.send(numbered(acknowledged, 1000));
    await rig.until("every row", () => rig.numbers().length >= 1000);
    assert.deepEqual(rig.numbers(), range(0, 1000), `seed ${seed}`);
    const viewer = await rig.watch("SELECT COUNT(*) FROM s WHERE place = n", { mode: "rows", size: 1000 });
    assert.deepEqual([viewer.frames[0].rows, await rig.file.index("stream/s/source/in/spool")], [[[1000]], []]);
  }
});

Deno.test("a half-filled batch survives both a crash and a stop", async () => {
  await using rig = await streamRig({ consumer: { batch: { rows: 100, duration: 0 } }, steps: HOOK });
  const sizes: number[] = [];
  rig.hook = (rows) => sizes.push(rows.length);
  await rig.send(numbered(0, 130));
  await rig.quiet();
  await rig.crash().then(() => rig.start());
  await rig.send(numbered(130, 160));
  await rig.instance().stream.stop().then(() => rig.start());
  await rig.send(numbered(160, 200));
  await rig.quiet();
  assert.deepEqual([sizes, rig.numbers()], [[100, 100], range(0, 200)]);
});

Deno.test("concurrent batches overlap up to their cap, keep their order, and hold the horizon back", async () => {
  await using rig = await streamRig({ consumer: { batch: { ...EACH, concurrent: 3 } }, steps: HOOK }, 1000);
  const gates = range(0, 4).map(() => Promise.withResolvers<void>()), begun: unknown[] = [];
  rig.hook = ([[n]]) => (begun.push(n), gates[n as number].promise);
  for (const n of range(0, 4)) await rig.send([{ n }]).then(() => rig.advance(10));
  for (const n of [3, 2, 1]) gates[n].resolve();
  await rig.quiet();
  assert.deepEqual([begun, rig.numbers(), rig.output().log.horizon()], [[0, 1, 2], [], 1000]);
  gates[0].resolve();
  await rig.quiet();
  assert.deepEqual([rig.numbers(), rig.output().log.horizon()], [[0, 1, 2, 3], 1040]);
});

Deno.test("a failing step is retried while the spool fills, then pauses intake, and loses nothing", async () => {
  await using rig = await streamRig({ steps: HOOK, spoolSize: 48 * 2 ** 20 });
  rig.hook = () => Promise.reject(new Error("the database is down"));
  let sent = 0;
  while (!rig.inbox().room()) {
    await rig.send(numbered(sent, sent += 100, { padding: "x".repeat(20_000) })).then(() => rig.advance(10));
  }
  await rig.advance(400);
  assert.equal(rig.state().status, "degraded");
  assert.match(rig.state().reason!, /Step "hook" failed: the database is down.*spool is full/);
  assert.ok(
    rig.events.some((e) => e.type === "ended" && e.run.parent?.name === "s" && e.outcome.failure?.step === "hook"),
  );
  assert.partialDeepStrictEqual(rig.instance().stream.figures, { messagesIn: sent, spooled: sent });
  rig.hook = () => {};
  await rig.until("the backlog", () => rig.numbers().length >= sent);
  assert.deepEqual([rig.numbers(), rig.state().status, rig.inbox().room()], [range(0, sent), "running", undefined]);
});

Deno.test("a disk that takes nothing acknowledges nothing and says so, until it takes again", async () => {
  await using rig = await streamRig();
  rig.diskError = "database or disk is full";
  let acknowledged = false;
  rig.send(numbered(0, 5)).then(() => acknowledged = true);
  await rig.advance(2000);
  assert.deepEqual([acknowledged, rig.numbers(), rig.state()], [false, [], {
    status: "degraded",
    reason: rig.diskError,
  }]);
  rig.diskError = undefined;
  await rig.until("the rows", () => rig.numbers().length === 5 && acknowledged && rig.state().status === "running");
});

Deno.test("abort stops the stream and keeps the batch for after the fix", async () => {
  const steps = [{ name: "fine", type: "filter", where: "n <> 2" }, {
    name: "stop",
    type: "abort",
    message: "no twos",
    from: { step: "fine", port: "else" },
  }];
  await using rig = await streamRig({ consumer: { batch: EACH, child: { file: "child.yaml", step: "fine" } }, steps });
  await rig.send(numbered(0, 5));
  await rig.instance().stream.failed.then(() => rig.instance().stream.stop());
  assert.deepEqual([rig.numbers(), rig.state().status], [[0, 1], "stopped"]);
  assert.match(rig.state().reason!, /no twos/);
  await rig.start({});
  await rig.until("the rest", () => rig.numbers().join() === "0,1,2,3,4");
});

Deno.test("a batch whose values can never succeed is rejected instead of stopping the stream", async () => {
  await using rig = await streamRig({ consumer: { batch: EACH }, steps: HOOK });
  rig.hook = ([[n]]) => n === 1 && Promise.reject(new SamovarError("out_of_range", "the sum is too large"));
  await rig.send(numbered(0, 3)).then(rig.quiet);
  assert.deepEqual([rig.numbers(), rig.instance().book.newest.map(({ reason }) => reason)], [[0, 2], [
    "Its batch failed: the sum is too large",
  ]]);
});

Deno.test("rejects keep their original bytes through a restart, and are replayed once after a fix", async () => {
  const dividing = (by: string) => ({ steps: [{ name: "divide", type: "calculate", fields: { q: `100 / ${by}` } }] });
  await using rig = await streamRig(dividing("n"));
  const messages = ['{"n": 1}', '{ "n": 0 }', "004", Uint8Array.of(0xff)];
  await rig.send(messages).then(() => rig.advance(20));
  await rig.crash().then(() => rig.start(dividing("(n + 1)")));
  const listed = () =>
    rig.instance().book.newest.map(({ step, message }) => `${step} ${new TextDecoder().decode(message)}`).sort();
  assert.deepEqual(listed(), ['divide { "n": 0 }', "in \ufffd", "json 004"]);
  assert.deepEqual(await rig.instance().replay("s"), { replayed: 2, left: 1 });
  await rig.advance(20);
  await rig.crash().then(() => rig.start(dividing("(n + 1)")));
  assert.deepEqual([rig.numbers(), listed()], [[1, 0], ["in \ufffd", "json 004"]]);
});

Deno.test("a stream that rejects everything reads degraded, and keeps more than it lists", async () => {
  await using rig = await streamRig({ fields: { n: "boolean" } });
  await rig.send(numbered(2, 25_002));
  await rig.until("the rejects", () => rig.instance().book.countsOf("s").rejected === 25_000);
  assert.match(rig.state().reason!, /Every message is being rejected/);
  assert.equal(rig.instance().book.newest.length, 10_000);
  await rig.quiet().then(rig.crash).then(() => rig.start({}));
  assert.equal((await rig.instance().replay("s")).replayed, 25_000);
  await rig.until("the rows", () => rig.numbers().length >= 25_000);
  assert.deepEqual([rig.numbers(), rig.instance().book.newest, rig.state().status], [range(2, 25_002), [], "running"]);
});

Deno.test("rows that no longer fit the columns are hidden, and come back when the edit is undone", async () => {
  await using rig = await streamRig();
  const restart = (fields: object) => rig.instance().stream.stop().then(() => rig.start({ fields }));
  await rig.send(numbered(0, 2)).then(() => restart({ n: "string" }));
  await rig.send(numbered(2, 3)).then(() => rig.advance(20));
  assert.deepEqual(rig.numbers(), ["2"]);
  await restart({ n: "integer", added: "string" });
  await rig.send(numbered(3, 4)).then(() => rig.advance(20));
  const viewer = await rig.watch("SELECT n FROM s", { mode: "rows", size: 4 });
  assert.partialDeepStrictEqual(viewer.frames, [{ start: 0, complete: false, rows: [[0], [1], [3]] }]);
});

Deno.test("retention frees the disk", async () => {
  await using rig = await streamRig({ streaming: { retain: { rows: 100, time: "1m" } } });
  for (const n of range(0, 20)) await rig.send(numbered(100 * n, 100 * n + 100)).then(() => rig.advance(10));
  assert.ok((await rig.file.index("log/s/rows")).length <= 2);
  await rig.advance(80_000, 5000);
  assert.deepEqual(await rig.file.index("log/s/rows"), []);
  await rig.crash().then(() => rig.start());
  assert.equal(rig.output().log.nextRow, 2000);
});

Deno.test("the time that the server was down is one gap, and a backlog is dated by when it was received", async () => {
  await using rig = await streamRig({ consumer: { batch: { duration: "1s" } } }, 0);
  const [sql, window] = ["SELECT COUNT(*) FROM s", { mode: "time", size: "1s" }];
  const before = await rig.watch(sql, window);
  await rig.send(numbered(0, 2)).then(() => rig.advance(1500));
  await rig.send(numbered(2, 5)).then(rig.crash);
  await rig.wall.advance(60_000).then(() => rig.start());
  const after = await rig.watch(sql, window, before.frames.at(-1).cursor);
  await rig.advance(600);
  assert.deepEqual(
    [...before.frames, ...after.frames].map((f) =>
      `${f.type} ${Date.parse(f.start)} ${Date.parse(f.end)} ${f.rows ?? ""}`
    ),
    [
      "window 0 1000 2",
      "window 1000 2000 3",
      "gap 2000 61000 ",
      "window 61000 62000 0",
    ],
  );
});

Deno.test("setting the wall clock back neither stops windows nor counts a row twice", async () => {
  await using rig = await streamRig();
  const viewer = await rig.watch("SELECT n FROM s", { mode: "time", size: "1s" });
  for (const n of range(0, 8)) {
    if (n === 3) rig.wall.jump(-3_600_000);
    await rig.send([{ n }]).then(() => rig.advance(1400));
    assert.deepEqual(viewer.frames.flatMap(({ rows }) => rows.flat()), range(0, n + 1));
  }
});

Deno.test("windows far longer than retention are exact through crashes, in every mode", async () => {
  const queries = ["SELECT n % 3, COUNT(*), SUM(n) FROM s GROUP BY 1 ORDER BY 1", "SELECT COUNT(DISTINCT n) FROM s"];
  const windows = [{ size: 400 }, { size: 400, every: 100 }].flatMap((shape) =>
    ["rows", "event", "time"].map((mode) => (
      {
        mode,
        size: shape.size * (mode === "rows" ? 1 : 100),
        every: (shape.every ?? 400) * (mode === "rows" ? 1 : 100),
      }
    ))
  );
  const options = {
    fields: { n: "integer", at: "timestamp" },
    streaming: { retain: { rows: 5 }, eventTime: { field: "at" } },
  };
  const results = [];
  for (const crashes of [false, true]) {
    await using rig = await streamRig(options, 0);
    const seen = queries.flatMap((sql) =>
      windows.map((window) => ({ sql, window, frames: [] as Record<string, unknown>[] }))
    );
    const watchAll = () =>
      Promise.all(seen.map(({ sql, window, frames }) => rig.watch(sql, window, frames.at(-1)?.cursor as string)));
    let viewers = await watchAll();
    for (let n = 0; n < 900; n += 20) {
      await rig.send(range(n, n + 20).map((each) => ({ n: each, at: each * 100 }))).then(() => rig.advance(2000, 1000));
      seen.forEach(({ frames }, i) => frames.push(...viewers[i].frames.splice(0)));
      if (!crashes || n % 140 !== 120) continue;
      await rig.crash().then(() => rig.start());
      viewers = await watchAll();
    }
    assert.ok((await rig.file.index("log/s/rows")).length < 25);
    results.push(
      seen.map(({ frames }) => frames.map(({ type, start, complete, rows }) => ({ type, start, complete, rows }))),
    );
  }
  assert.ok(results[0].every((frames) => frames.length >= 2));
  assert.deepEqual(results[1], results[0]);
});
