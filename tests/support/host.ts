import { rowsOf } from "../../engine/batch.ts";
import type { Clock } from "../../engine/clock.ts";
import type { RunEvent } from "../../engine/events.ts";
import { toJson } from "../../engine/values/convert.ts";
import { Host } from "../../services/host.ts";
import { Project } from "../../services/project/project.ts";
import type { Threads } from "../../services/threads/threads.ts";
import { tempProject } from "./project.ts";

export const ADMIN = { name: "admin", roles: ["admin"] };

/** A project served within the test's own process, with no port. */
export async function openHost(
  files: Record<string, unknown>,
  { clock = undefined as Clock | undefined, before = (_: string) => {}, threads = undefined as Threads | undefined } =
    {},
) {
  const folder = tempProject(files), events: RunEvent[] = [], logged: string[] = [];
  before(folder.directory);
  const host = await Host.open({
    project: await Project.open(folder.directory),
    dataDirectory: folder.directory,
    clock,
    threads,
    log: (level, message) => logged.push(`${level}: ${message}`),
    listener: (event) => events.push(event),
  });
  await host.serve();
  async function query(sql: string, options = {}, caller = ADMIN, signal?: AbortSignal) {
    const { fields, batches, stats } = await host.query({ sql, ...options }, caller, signal);
    const rows = (await Array.fromAsync(batches)).flatMap(rowsOf).map((row) =>
      row.map((v, i) => toJson(v, fields[i].type))
    );
    return { rows, ...stats() };
  }
  return {
    ...folder,
    host,
    logged,
    events,
    query,
    rows: async (sql: string, options = {}) => (await query(sql, options)).rows,
    runs: () => events.filter(({ type }) => type === "started").length,
    async [Symbol.asyncDispose]() {
      await host.stop();
      folder[Symbol.dispose]();
    },
  };
}

/** A regular service over literal rows. */
export function grid(name: string, fields: object, rows: unknown[][], service = {}) {
  return {
    transformation: name,
    steps: [{ name: "grid", type: "data-grid", fields, rows }],
    services: [{ name, step: "grid", ...service }],
  };
}

/** A regular service of the numbers from 1, as `row_number`. */
export function numbers(name: string, count: number, service = {}, fields?: object) {
  return {
    transformation: name,
    steps: [{ name: "rows", type: "generate-rows", count, fields }],
    services: [{ name, step: "rows", ...service }],
  };
}
