import assert from "node:assert/strict";
import { MemoryBudget } from "./memory.ts";

Deno.test("budgets share their parent's limit, and a refusal takes nothing", () => {
  const parent = new MemoryBudget(100), first = new MemoryBudget(80, parent);
  first.reserve(70);
  assert.throws(() => first.reserve(11), { code: "limit_exceeded" });
  {
    using second = new MemoryBudget(80, parent);
    assert.throws(() => second.reserve(31), { code: "limit_exceeded" });
    second.resize(30);
    assert.equal(parent.usedBytes, 100);
  }
  first.release(1000);
  assert.equal(parent.usedBytes, 0);
});
