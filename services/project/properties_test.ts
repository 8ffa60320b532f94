import assert from "node:assert/strict";
import { tempProject, until } from "../../tests/support/project.ts";
import { Project } from "./project.ts";
import { watchProject } from "./watch.ts";

Deno.test("kettle.properties lies below samovar.yaml, and a change to it is noticed", async () => {
  using folder = tempProject({
    "samovar.yaml": "variables: { A: yaml }",
    "kettle.properties": "A=top\nB=top",
    ".kettle/kettle.properties": "B=hidden\nC=${PROJECT_HOME}/${B}",
  });
  const project = await Project.open(folder.directory), stop = new AbortController();
  assert.deepEqual(["A", "B", "C"].map(project.settings.variables), ["yaml", "top", `${folder.directory}/top`]);

  let isChanged = false;
  watchProject(folder.directory, folder.directory, () => isChanged = true, stop.signal);
  try {
    Deno.writeTextFileSync(folder.path(".kettle/kettle.properties"), "C=new");
    await until("the change", () => isChanged);
  } finally {
    stop.abort();
  }
  const reopened = await project.reopen();
  assert.equal(reopened.settings.variables("C"), "new");
  assert.notEqual(reopened.settingsRevision, project.settingsRevision);
});
