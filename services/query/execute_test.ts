import assert from "node:assert/strict";
import { MemoryBudget } from "../../engine/memory.ts";
import type { OpenTable } from "../tables.ts";
import { execute } from "./execute.ts";
import { prepareQuery } from "./prepare.ts";

Deno.test("a table is given no condition that a session's time zone would change", async () => {
  async function conditionsGiven(where: string, timeZone: string) {
    let count;
    const open: OpenTable = {
      fields: [{ name: "at", type: "timestamp" }, { name: "day", type: "date" }],
      scan: ({ conditions }) => (count = conditions.length, []),
    };
    const session = { database: "", timeZone, searchPath: ["public"], parameters: new Map(), settings: new Map() };
    const tables = new Map([["t", { open: () => Promise.resolve(open) }]]);
    const prepared = await prepareQuery({ sql: `SELECT * FROM t WHERE ${where}`, session }, tables, "UTC");
    const { signal } = new AbortController(), memory = new MemoryBudget(Infinity);
    await Array.fromAsync(
      execute(prepared, { timeZone, now: 0 }, { user: "", signal, memory, sourceRows: 0, cache: "off" }),
    );
    return count;
  }
  for (const where of ["at::date = '2026-01-01'", "extract(hour FROM at) = 3", "day < at"]) {
    assert.deepEqual([await conditionsGiven(where, "UTC"), await conditionsGiven(where, "Asia/Tokyo")], [1, 0], where);
  }
  for (const where of ["at > '2026-01-01'", "at > now() - interval '1 day'", "day = '2026-01-01'"]) {
    assert.equal(await conditionsGiven(where, "Asia/Tokyo"), 1, where);
  }
});
