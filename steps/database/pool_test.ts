import assert from "node:assert/strict";
import type { Session } from "./database.ts";
import { Pool } from "./pool.ts";

Deno.test("a full pool makes new runs wait, but not a run that holds a session", async () => {
  const pool = new Pool(() => Promise.resolve({ broken: false, setBusy() {}, close() {} } as unknown as Session));
  const owners = Array.from({ length: 8 }, () => ({}));
  const taken = await Promise.all(owners.map((owner) => pool.take(owner)));
  const stop = new AbortController(), late = {};
  const cancelled = pool.take({}, stop.signal), waiting = pool.take(late);
  const second = await pool.take(owners[0]);
  stop.abort();
  await assert.rejects(cancelled, { name: "AbortError" });
  pool.giveBack(owners[0], second.session, false);
  pool.giveBack(owners[0], taken[0].session, true);
  assert.deepEqual(await waiting, { session: taken[0].session, reused: true });
});
