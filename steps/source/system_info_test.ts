import assert from "node:assert/strict";
import { hostname } from "node:os";
import { rowsOf } from "../../engine/batch.ts";
import { ProjectLauncher } from "../../services/launcher.ts";
import { ManualClock } from "../../tests/support/manual_clock.ts";
import { grid, openProject, outputsOf, runSteps, withSteps } from "../../tests/support/transformation.ts";

Deno.test("days are those of the project's zone, also when the clocks change", async () => {
  const fields = "{ a: run-start, b: today, c: today-start, d: tomorrow-start }";
  await using opened = await openProject({
    "samovar.yaml": "timeZone: Europe/Berlin",
    "main.yaml": withSteps(`{ name: info, type: system-info, fields: ${fields} }`),
  });
  const { info } = await outputsOf(await opened.compile(), { clock: new ManualClock(Date.UTC(2030, 2, 30, 23, 30)) });
  assert.deepEqual(info, [
    ["2030-03-30T23:30:00.000Z", "2030-03-31", "2030-03-30T23:00:00.000Z", "2030-03-31T22:00:00.000Z"],
  ]);
});

Deno.test("with an input, the facts are added to each row", async () => {
  const { info } = await runSteps(
    grid("rows", { n: "integer" }, [[1], [2]]),
    { name: "info", type: "system-info", fields: { host: "host-name", pid: "process-id" } },
  );
  assert.deepEqual(info, [[1, hostname(), Deno.pid], [2, hostname(), Deno.pid]]);
});

Deno.test("a run knows its name, its file and who started it", async () => {
  await using opened = await openProject({
    "main.yaml": withSteps(
      "{ name: info, type: system-info, fields: { a: transformation-name, b: transformation-file, c: user } }",
      "{ name: out, type: rows-to-result }",
    ),
  });
  const { file } = (await opened.compile()).definition;
  const { rows } = await new ProjectLauncher(opened.project).launch(file, { user: "ada" });
  assert.deepEqual(rows.batches.flatMap(rowsOf), [["t", file, "ada"]]);
});
