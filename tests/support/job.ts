import { type Clock, systemClock } from "../../engine/clock.ts";
import { describeError } from "../../engine/errors.ts";
import type { LaunchOptions } from "../../engine/runner/context.ts";
import { ProjectLauncher } from "../../services/launcher.ts";
import { Project } from "../../services/project/project.ts";
import { tempProject } from "./project.ts";

/** A folder whose `job.yaml` has these entries. */
export function jobFolder(entries: object[], files: Record<string, unknown> = {}, parameters: object = {}) {
  const folder = tempProject({ "job.yaml": { job: "job", parameters, entries }, ...files });
  async function run(options: LaunchOptions & { clock?: Clock } = {}) {
    const ran: string[] = [], logged: string[] = [];
    const result = await new ProjectLauncher(await Project.open(folder.directory)).launch(folder.path("job.yaml"), {
      clock: systemClock,
      log: (level, line) => level !== "debug" && logged.push(line),
      listener: (event) => event.type === "entry" && ran.push(event.entry.name),
      ...options,
    });
    return { ...result, ran, logged, why: result.error ? describeError(result.error) : "" };
  }
  return { ...folder, run, read: (name: string) => Deno.readTextFileSync(folder.path(name)) };
}

export async function runEntries(entries: object[], files?: Record<string, unknown>, parameters?: object) {
  using folder = jobFolder(entries, files, parameters);
  return await folder.run();
}

/** A transformation whose result rows have the one field `item`. */
export const giving = (...items: string[]) => ({
  transformation: "items",
  steps: [
    { name: "grid", type: "data-grid", fields: { item: "string" }, rows: items.map((item) => [item]) },
    { name: "out", type: "rows-to-result" },
  ],
});
