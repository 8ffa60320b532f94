import assert from "node:assert/strict";
import { SamovarError } from "../engine/errors.ts";
import { Backlog } from "./backlog.ts";
import { type Fact, idOf } from "./facts.ts";

const fact = (id: string) => ({ type: "query", id }) as Fact;

Deno.test("a backlog is bounded, outlasts a failing write, and counts what it did not take", async () => {
  const logged: string[] = [], written: string[] = [], backlog = new Backlog((_, line) => logged.push(line), 2);
  assert.deepEqual([..."abcd"].map((id) => backlog.add(fact(id), id === "d")), [true, true, false, true]);
  await assert.rejects(backlog.drain(() => Promise.reject(new Error("disk full"))));
  await backlog.drain((facts) => Promise.resolve(void written.push(...facts.map(idOf))));
  assert.deepEqual([written, backlog.size], [["a", "b", "d"], 0]);
  assert.match(logged.at(-1)!, /did not take: 1/);
});

Deno.test("a fact that the database refuses does not hold up the others", async () => {
  const written: string[] = [], backlog = new Backlog(() => {});
  for (const id of "abcde") backlog.add(fact(id), false);
  await backlog.drain((facts) => {
    if (facts.map(idOf).includes("c")) return Promise.reject(new SamovarError("invalid_value", "too large"));
    return Promise.resolve(void written.push(...facts.map(idOf)));
  });
  assert.deepEqual([written.join(""), backlog.size], ["abde", 0]);
});
