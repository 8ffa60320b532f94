import assert from "node:assert/strict";
import { batchOf } from "../../engine/batch.ts";
import { feedBench, FIELDS } from "../../tests/support/feeds.ts";
import { range } from "../../tests/support/project.ts";
import { seeded } from "../../tests/support/seeded.ts";
import { WindowReader } from "../feeds/window_reader.ts";
import { FeedFrames } from "../feeds/frames.ts";
import { decodeRecord, encodeRecord } from "../store/record.ts";

const ENDINGS = ["", "HAVING COUNT(*) > 2", "ORDER BY 3 DESC LIMIT 2"];
const rowsOf = (from: number, count: number) => range(from, from + count).map((n) => [n, "abc"[n % 7 % 3]]);

Deno.test("readers that share slices give what each gives alone, however they lag, peek and restart", async () => {
  for (let seed = 0; seed < 50; seed++) {
    const { int, pick } = seeded(seed);
    const every = int(1, 12), mode = pick(["rows", "time"]), steps = range(0, int(1, 20));
    const retain = pick([{ rows: 1e6, time: 1e9 }, { rows: int(1, 5), time: 1e9 }]);
    const script = steps.map(() => ({ ms: int(0, 15), rows: pick([1, int(1, 40)]) }));
    const subscriptions = range(0, 5).map(() => ({
      sql: `SELECT device, COUNT(*), SUM(n) FROM s WHERE n % ${pick([3, 3, 3, 4])} > 0 GROUP BY 1 ${pick(ENDINGS)}`,
      window: {
        mode: pick([mode, mode, mode, "rows"]),
        size: pick([every, every * int(1, 4), int(1, 30)]),
        every,
        limit: pick([0, 0, 0, int(1, 20)]),
      },
      acts: steps.map(() => pick(["read", "read", "lag", "peek", "restart"])),
    }));
    const resultsOf = async (chosen: typeof subscriptions) => {
      const { log, clock, query } = feedBench({ retain, time: 1000 });
      const all = await Promise.all(chosen.map(async ({ sql, window, acts }) => {
        const its = await query(sql, window);
        return { acts, query: its, reader: new WindowReader(its), results: [] as unknown[] };
      }));
      for (const [step, { ms, rows }] of script.entries()) {
        clock.jump(ms);
        log.append(batchOf(FIELDS, rowsOf(log.nextRow, rows)), clock.now());
        await Promise.all(all.map(async (each) => {
          const act = each.acts[step], frames = new FeedFrames("f", each.query);
          const keep = (result: Parameters<FeedFrames["window"]>[0]) =>
            each.results.push({ ...JSON.parse(String(frames.window(result))), cursor: result.next });
          if (act === "lag") return;
          for (let result; (result = await each.reader.poll());) keep(result);
          const open = act === "peek" && await each.reader.peek();
          if (open) keep(open);
          if (act !== "restart") return;
          using stopped = each.reader;
          each.reader = new WindowReader(each.query, { checkpoint: decodeRecord(encodeRecord(stopped.checkpoint())) });
        }));
        log.advance();
      }
      return all.map(({ results }) => results);
    };
    const together = await resultsOf(subscriptions);
    for (const [i, each] of subscriptions.entries()) {
      assert.deepEqual(together[i], (await resultsOf([each]))[0], JSON.stringify({ seed, each, retain }));
    }
  }
});

Deno.test("feeds that differ in size and in what follows the aggregate read each row once between them", async () => {
  const bench = feedBench(), { log } = bench, readNext = log.readNext.bind(log);
  let reads = 0;
  log.readNext = (from) => (reads++, readNext(from));
  const viewers = [];
  for (const [i, ending] of ENDINGS.entries()) {
    const sql = `SELECT device, COUNT(*) AS c${i}, SUM(n) FROM s GROUP BY 1 ${ending}`;
    viewers.push(await bench.watch(sql, { mode: "rows", size: 10 * (i + 1), every: 10 }));
  }
  for (const from of range(0, 8)) await bench.append(rowsOf(5 * from, 5));
  assert.deepEqual([reads, viewers.map(({ frames }) => frames.length)], [8, [4, 4, 4]]);
});

Deno.test("a row that fails a shared slice fails every feed that shares it", async () => {
  const bench = feedBench(), sql = "SELECT SUM(10 / (n - 3)) FROM s";
  const viewers = [];
  for (const size of [5, 10]) viewers.push(await bench.watch(sql, { mode: "rows", size, every: 5 }));
  await bench.append(rowsOf(0, 10));
  for (const { frames, failure } of viewers) assert.deepEqual([frames, /zero/.test(failure!.message)], [[], true]);
});
