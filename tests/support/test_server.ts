import { Buffer } from "node:buffer";
import { once } from "node:events";
// @ts-types="@types/ws"
import { WebSocket } from "ws";
import { batchOf } from "../../engine/batch.ts";
import { SamovarError } from "../../engine/errors.ts";
import type { Services } from "../../services/api.ts";
import { ProjectDashboards } from "../../services/dashboards/dashboards.ts";
import type { Viewer } from "../../streaming/viewer.ts";
import { ManualClock } from "./manual_clock.ts";
import { until } from "./project.ts";
import { openAccounts, startServer } from "../../server/mod.ts";

export const PASSWORD = "tea: für two";
export const FIELDS = [{ name: "text", type: "string" }] as const;
export const basic = (name = "admin", password = PASSWORD) =>
  `Basic ${Buffer.from(`${name}:${password}`).toString("base64")}`;
export const textBatch = (...texts: string[]) => batchOf(FIELDS, texts.map((text) => [text]));

/** A server over services whose feeds are named by their SQL, and whose results the test supplies. */
export async function testServer(overrides: Partial<Services> = {}) {
  const viewers = new Map<Viewer, string>();
  const latest = new Map<string, Uint8Array>();
  const unused = () => {
    throw new Error("This test gave no such service");
  };
  const services: Services = {
    list: () => [],
    query: (request) =>
      Promise.resolve(resultOf(async function* () {
        yield* [textBatch(), textBatch(JSON.stringify(request)), textBatch("b", "c")];
      })),
    async subscribe({ sql: feed }) {
      if (feed === "slow") await new Promise((resolve) => setTimeout(resolve, 20));
      if (feed === "bad") throw new SamovarError("syntax_error", "Bad", { place: { line: 1, column: 2 } });
      return {
        feed,
        fields: FIELDS,
        watch(viewer) {
          viewers.set(viewer, feed);
          if (latest.has(feed)) viewer.offer(latest.get(feed)!);
          return () => viewers.delete(viewer);
        },
      };
    },
    dashboards: new ProjectDashboards(),
    describe: unused,
    figures: unused,
    overview: unused,
    sessionDefaults: unused,
    runs: { list: unused, describe: unused, log: unused, start: unused, control: unused },
    files: {
      list: unused,
      read: unused,
      check: unused,
      save: unused,
      remove: unused,
      describeStep: unused,
      preview: unused,
    },
    replay: unused,
    ingest: unused,
    clearCache: unused,
    test: unused,
    ...overrides,
  };
  const dataDirectory = Deno.makeTempDirSync();
  const clock = new ManualClock();
  const accounts = await openAccounts({ dataDirectory, adminPassword: PASSWORD, clock });
  const logged: string[] = [];
  const server = await startServer({
    services,
    accounts,
    host: "127.0.0.1",
    port: 0,
    clock,
    log: (_, line) => logged.push(line),
  });
  const clients: WebSocket[] = [];

  const send = (
    method: string,
    path: string,
    body?: unknown,
    headers: Record<string, string> = { authorization: basic() },
  ) => fetch(server.url + path, { method, headers, body: typeof body === "string" ? body : JSON.stringify(body) });

  return {
    ...server,
    clock,
    logged,
    viewers,
    send,
    async call(...request: Parameters<typeof send>) {
      const response = await send(...request);
      return { status: response.status, headers: response.headers, ...JSON.parse(await response.text() || "{}") };
    },
    /** Whether each viewer took the window. */
    publish(feed: string, rows: string[][]) {
      const frame = new TextEncoder().encode(JSON.stringify({ type: "window", feed, rows }));
      latest.set(feed, frame);
      return [...viewers].filter(([, its]) => its === feed).map(([viewer]) => viewer.offer(frame));
    },
    async connect(headers: Record<string, string> = { authorization: basic() }) {
      const socket = new WebSocket(`${server.url.replace("http", "ws")}/api/live`, { headers });
      clients.push(socket);
      const frames: ReturnType<typeof JSON.parse>[] = [];
      socket.on("message", (data, isBinary) => frames.push(isBinary ? "binary" : JSON.parse(String(data))));
      const closed = new Promise((resolve) => socket.on("close", resolve));
      await once(socket, "open");
      const say = (frame: unknown) => socket.send(JSON.stringify(frame));
      return {
        socket,
        closed,
        say,
        subscribe: (id: string | number, sql: string) =>
          say({ type: "subscribe", id, sql, window: { mode: "rows", size: 1 } }),
        take: async (
          count: number,
        ) => (await until(`${count} frames`, () => frames.length >= count), frames.splice(0, count)),
      };
    },
    async [Symbol.asyncDispose]() {
      for (const client of clients) client.terminate();
      await server.close();
      accounts.close();
      Deno.removeSync(dataDirectory, { recursive: true });
    },
  };
}

export function resultOf(batches: () => AsyncIterable<ReturnType<typeof textBatch>>) {
  return { fields: FIELDS, batches: batches(), stats: () => ({ cache: "off", sourceRows: 3, ms: 1 } as const) };
}
