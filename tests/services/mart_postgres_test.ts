import assert from "node:assert/strict";
import { MART_SCENARIOS, martRig, RUNS } from "../support/mart.ts";
import { startPostgres } from "../support/postgres.ts";
import { freePort } from "../support/project.ts";

// The reading connections stay in their pool.
Deno.test("the mart on PostgreSQL", { sanitizeOps: false, sanitizeResources: false }, async (test) => {
  await using postgres = await startPostgres();
  for (const [name, scenario] of Object.entries(MART_SCENARIOS)) await test.step(name, () => scenario(postgres.url));

  await test.step("one that is down at the start catches up, and its password is in no message", async () => {
    await using down = await martRig(`postgres://postgres:hunter2-secret@127.0.0.1:${freePort()}/postgres`);
    down.start("load").end("end", []);
    await assert.rejects(down.rows("SELECT * FROM mart.dim_step"), /Cannot open the mart: .*"ops" is unavailable/);
    await down.mart[Symbol.asyncDispose]();
    assert.doesNotMatch(down.logged.join(), /hunter2/);
    await using up = await martRig(postgres.url, { dataDirectory: down.directory });
    assert.deepEqual(await up.rows(`SELECT executor_name, execution_status FROM ${RUNS}`), [["load", "end"]]);
  });
});
