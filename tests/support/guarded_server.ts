import { once } from "node:events";
// @ts-types="@types/pg"
import pg from "pg";
// @ts-types="@types/ws"
import { WebSocket } from "ws";
import { openAccounts, startServer } from "../../server/mod.ts";
import { grid, openHost } from "./host.ts";
import { basic, PASSWORD, until } from "./project.ts";

export const SITE = "https://wall.example";
export const WINDOW = { mode: "rows", size: 1 };

/** `readings` publishes a part of each message, and `badges` all of it. */
export const streams = (access = ["analysts"]) => ({
  transformation: "gate",
  steps: [
    { name: "post", type: "http-consumer", access: ["devices"], batch: { rows: 1 } },
    { name: "all", type: "parse-json", field: "message", fields: { n: "integer", badge: "string", at: "timestamp" } },
    { name: "some", type: "select", fields: ["n", "at"] },
  ],
  services: [
    { name: "readings", step: "some", access, streaming: { eventTime: { field: "at" } } },
    { name: "badges", step: "all", streaming: {} },
  ],
});

const derived = (name: string, sql: string, ...steps: object[]) => ({
  transformation: name,
  parameters: { BY: { default: "1" } },
  steps: [{ name: "input", type: "service-input", sql }, ...steps, { name: "out", type: "select", fields: ["share"] }],
  services: [{ name, step: "out", access: ["analysts"] }],
});

/** Whatever is `classified`, `payroll`, `salary` or a `badge` is for admin alone. */
const FILES = {
  "sales.yaml": grid("sales", { qty: "integer" }, [[7]], { access: ["analysts"] }),
  "payroll.yaml": grid("payroll", { who: "string", salary: "integer" }, [["classified", 10]]),
  "shares.yaml": derived("shares", "SELECT * FROM payroll", {
    name: "divide",
    type: "calculate",
    fields: { share: "salary / CAST(${BY} AS integer)" },
  }),
  "gate.yaml": streams(),
};

/** A real project behind every door, in this process, with a user or token of each kind. */
export async function guardedServer() {
  await using opening = new AsyncDisposableStack();
  const project = opening.use(await openHost(FILES));
  const accounts = await openAccounts({ dataDirectory: project.directory, adminPassword: PASSWORD });
  opening.defer(() => accounts.close());
  const server = await startServer({
    services: project.host,
    accounts,
    host: "127.0.0.1",
    port: 0,
    pgPort: 0,
    corsOrigins: [SITE],
    log: () => {},
  });
  opening.defer(() => server.close());
  await accounts.users.add({ name: "plain", password: PASSWORD, roles: ["analysts"] });
  await accounts.users.add({ name: "operations", password: PASSWORD, roles: ["operations"] });
  const bearer = (name: string, scope = {}, user = "admin") =>
    `Bearer ${accounts.tokens.create({ name, user, ...scope }).token}`;
  const as = {
    stranger: "",
    plain: basic("plain"),
    operations: basic("operations"),
    admin: basic(),
    display: bearer("display", { read: ["Sales", "readings", "shares"] }),
    device: bearer("device", { ingest: ["gate"] }),
  };
  const parts = opening.move();

  async function send(authorization: string, method: string, path: string, body?: unknown, more = {}) {
    const headers = { "content-type": "application/json", ...authorization && { authorization }, ...more };
    const response = await fetch(server.url + path, { method, headers, body: JSON.stringify(body) });
    const text = await response.text(), isJson = response.headers.get("content-type")?.includes("json");
    return { status: response.status, headers: response.headers, text, json: isJson ? JSON.parse(text) : undefined };
  }

  /** With `inFrame`, a Bearer token goes as the first frame. */
  async function socket(authorization: string, { inFrame = false } = {}) {
    const headers = authorization && !inFrame ? { authorization } : {};
    const socket = new WebSocket(`${server.url.replace("http", "ws")}/api/live`, { headers });
    const frames: ReturnType<typeof JSON.parse>[] = [];
    const closed = new Promise((resolve) => socket.on("close", resolve));
    socket.on("message", (data) => frames.push(JSON.parse(String(data))));
    await once(socket, "open");
    if (inFrame) socket.send(JSON.stringify({ type: "auth", token: authorization.split(" ")[1] }));
    let ids = 0;
    async function subscribe(sql: string, more = {}) {
      const id = ++ids, reply = () => frames.find((frame) => frame.id === id || (frame.error && !frame.id));
      socket.send(JSON.stringify({ type: "subscribe", id, sql, window: WINDOW, ...more }));
      await until("a reply", reply);
      return reply();
    }
    return { frames, closed, subscribe };
  }

  async function postgres(user: string) {
    const client = new pg.Client({ host: "127.0.0.1", port: server.pgPort, user, password: PASSWORD });
    const closed = new Promise<void>((resolve) => client.on("error", () => {}).on("end", resolve));
    await client.connect();
    return { closed, query: (sql: string) => client.query(sql) };
  }

  await until("the stream", () => project.host.list({ name: "admin", roles: ["admin"] }).some(isRunning));
  return { project, accounts, as, bearer, send, socket, postgres, [Symbol.asyncDispose]: () => parts.disposeAsync() };
}

const isRunning = ({ status }: { status: string }) => status === "running";
