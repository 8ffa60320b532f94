import assert from "node:assert/strict";
import { parse } from "yaml";
import { blankDashboard, copyOf, withoutPanel, withPanel, withPanelMoved } from "./document.ts";

const TEXT = `# Kept
dashboard: a
access: [viewers]
panels:
  - title: One # first
    sql: SELECT 1
    refresh: 5s
  - { title: Two, sql: SELECT 2 }
`;

Deno.test("an edit keeps comments and the options that it does not name", () => {
  const text = withPanel(TEXT, { title: "x: #y", refresh: undefined, window: { mode: "rows", size: 2 } }, 0);
  assert.deepEqual(parse(text).panels[0], { title: "x: #y", sql: "SELECT 1", window: { mode: "rows", size: 2 } });
  assert.match(text, /# Kept[^]*# first/);
});

Deno.test("panels are added, moved and removed", () => {
  const titles = (text: string) => parse(text).panels.map(({ title }: { title: string }) => title);
  assert.deepEqual(titles(withPanel(blankDashboard("a", "A"), { title: "007" })), ["007"]);
  assert.deepEqual(titles(withPanelMoved(TEXT, 0, 1)), ["Two", "One"]);
  assert.deepEqual(titles(withoutPanel(TEXT, 0)), ["Two"]);
});

Deno.test("a copy has its own name and is shared with nobody", () => {
  const { dashboard, title, access } = parse(copyOf(TEXT, "b", "B"));
  assert.deepEqual([dashboard, title, access], ["b", "B", undefined]);
});
