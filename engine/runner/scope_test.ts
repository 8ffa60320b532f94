import assert from "node:assert/strict";
import { withBraces } from "../variables.ts";
import { type Scope, VariableScope } from "./scope.ts";

const project = (name: string) => name === "P" ? "project" : undefined;
const scopeOf = (kind: "job" | "transformation", parent?: VariableScope, inherit = true, parameters = {}) =>
  new VariableScope({ kind, name: kind, file: `/p/${kind}.yaml`, parameters }, project, { parent, inherit });

Deno.test("each scope reaches as far up as it says, and only process reaches a child that does not inherit", () => {
  const reach = { "parent-job": "0011", "grandparent-job": "0111", "root-job": "1111", "process": "1111" };
  for (const [scope, expected] of Object.entries(reach)) {
    const root = scopeOf("job"), middle = scopeOf("job", root), job = scopeOf("job", middle);
    const own = scopeOf("transformation", job), sibling = scopeOf("transformation", job);
    own.set("X", "1", scope as Scope);
    assert.equal([root, middle, job, own].map((each) => each.get("X") ?? 0).join(""), expected);
    assert.equal(sibling.get("X") !== undefined, scope === "process");
    assert.equal(scopeOf("transformation", job, false).get("X") !== undefined, scope === "process");
    assert.equal(root.fresh().get("X"), undefined);
  }
  assert.throws(() => scopeOf("transformation", scopeOf("job")).set("X", "1", "grandparent-job"), /no parent job/);
});

Deno.test("a declared parameter hides a project's variable, and takes its parent's", () => {
  const job = scopeOf("job", undefined, true, { A: { default: "${P}!" }, EMPTY: {} });
  const child = scopeOf("transformation", job, true, { A: { default: "own" }, EMPTY: { default: "own" }, P: {} });
  assert.deepEqual(["A", "EMPTY", "P", "Internal.Job.Name"].map(child.get), ["project!", "own", null, "job"]);
});

Deno.test("%%NAME%% is a variable only if there is one of that name, and never beside LIKE", () => {
  assert.equal(withBraces("%%P%% 100%% %%Q%% %d%%", project), "${P} 100%% %%Q%% %d%%");
  assert.equal(withBraces("k = '%%P%%'", project, true), "k = '${P}'");
  assert.equal(withBraces("k LIKE '%%P%%'", project, true), "k LIKE '%%P%%'");
});
