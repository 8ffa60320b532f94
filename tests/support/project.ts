import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { stringify } from "yaml";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
/** Tests start Samovar as this task does, so that a permission that it lacks fails them. */
export const SERVE_TASK: string[] = JSON.parse(Deno.readTextFileSync(join(ROOT, "deno.json"))).tasks.serve.split(" ");
export const PASSWORD = "test-password-1";

export const range = (from: number, to: number) => Array.from({ length: to - from }, (_, i) => from + i);
export const basic = (user = "admin", password = PASSWORD) => `Basic ${btoa(`${user}:${password}`)}`;

/** Waits for something that another process or the network does. */
export async function until(what: string, holds: () => unknown, ms = 30_000) {
  let cause;
  for (const end = Date.now() + ms; Date.now() < end; await new Promise((done) => setTimeout(done, 20))) {
    try {
      if (await holds()) return;
      cause = undefined;
    } catch (error) {
      cause = error;
    }
  }
  throw new Error(`Timed out waiting for ${what}`, { cause });
}

const givenPorts = new Set<number>();

/** Below the ports that the system gives to outgoing connections, which could take it during a restart. */
export function freePort() {
  while (true) {
    const port = randomInt(10_000, 32_000);
    if (givenPorts.has(port)) continue;
    givenPorts.add(port);
    try {
      Deno.listen({ hostname: "127.0.0.1", port }).close();
      return port;
    } catch (error) {
      if (!(error instanceof Deno.errors.AddrInUse)) throw error;
    }
  }
}

/** A temporary folder of files, removed by `using`. Objects are written as YAML. */
export function tempProject(files: Record<string, unknown> = {}) {
  const directory = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "samovar-" }));
  const path = (name: string) => join(directory, name);
  const write = (name: string, content: unknown) => {
    Deno.mkdirSync(dirname(path(name)), { recursive: true });
    if (content instanceof Uint8Array) return Deno.writeFileSync(path(name), content);
    const text = typeof content === "string" ? content : stringify(content, { aliasDuplicateObjects: false });
    Deno.writeTextFileSync(path(name), text);
  };
  for (const [name, content] of Object.entries(files)) write(name, content);
  return { directory, path, write, [Symbol.dispose]: () => Deno.removeSync(directory, { recursive: true }) };
}

/** A process that `await using` ends. */
export function startProcess(command: string, args: string[], env: Record<string, string> = {}) {
  const child = spawn(command, args, {
    cwd: ROOT,
    env: { ...Deno.env.toObject(), NO_COLOR: "1", ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => output.stdout += text);
  child.stderr.setEncoding("utf8").on("data", (text) => output.stderr += text);
  const exited = new Promise<number | null>((done) => {
    child.on("close", done).on("error", (error) => (output.stderr += error.message, done(127)));
  });
  // Not `child.kill`, after which Deno reports no exit code.
  const kill = (signal: Deno.Signal = "SIGKILL") => {
    try {
      if (child.pid && child.exitCode === null && child.signalCode === null) Deno.kill(child.pid, signal);
    } catch (error) {
      if (!(error instanceof Deno.errors.NotFound)) throw error;
    }
    return exited;
  };
  return { pid: child.pid!, output, exited, kill, [Symbol.asyncDispose]: async () => void await kill() };
}

export function startSamovar(args: string[], env: Record<string, string> = {}) {
  return startProcess(Deno.execPath(), [...SERVE_TASK.slice(1, -1), ...args], {
    SAMOVAR_ADMIN_PASSWORD: PASSWORD,
    ...env,
  });
}

/** Runs the command line to its end. */
export async function samovar(args: string[], env: Record<string, string> = {}) {
  const { output, exited } = startSamovar(args, env);
  return { code: await exited, ...output };
}

/** A real server, once it lists its services and, unless `settle` is false, they are all up. */
export async function serve(
  directory: string,
  { args = [] as string[], env = {} as Record<string, string>, settle = true, port = freePort(), pgPort = freePort() } =
    {},
) {
  const url = `http://127.0.0.1:${port}`;
  const child = startSamovar(["serve", directory, "--port", `${port}`, "--pg-port", `${pgPort}`, ...args], env);
  const sockets: WebSocket[] = [];
  const send = (method: string, path: string, body?: unknown, authorization = basic()) =>
    fetch(url + path, {
      method,
      headers: { "content-type": "application/json", ...(authorization && { authorization }) },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
  const query = async (sql: string, options = {}, authorization?: string) => {
    const response = await send("POST", "/api/sql", { sql, ...options }, authorization);
    return { status: response.status, ...await response.json() };
  };
  const rows = async (sql: string, options = {}) => {
    const result = await query(sql, options);
    if (result.status !== 200) throw new Error(`${sql}: ${result.status} ${result.error?.message}`);
    return result.rows;
  };
  const services = async () => (await (await send("GET", "/api/services")).json()).services;
  async function subscribe(sql: string, window: unknown, options = {}) {
    const socket = new WebSocket(`ws://127.0.0.1:${port}/api/live`, { headers: { authorization: basic() } });
    const frames: ReturnType<typeof JSON.parse>[] = [];
    sockets.push(socket);
    socket.onmessage = (event) => frames.push(JSON.parse(event.data));
    socket.onopen = () => socket.send(JSON.stringify({ type: "subscribe", id: "a", sql, window, ...options }));
    await until("an answer to subscribe", () => frames.length);
    const seen = () => frames.filter((frame) => frame.type === "window");
    const windows = async (count: number) => (await until(`${count} windows`, () => seen().length >= count), seen());
    return { socket, reply: frames[0], frames, seen, windows };
  }
  const isUp = ({ status }: { status: string }) => !settle || status === "ready" || status === "running";
  await until("the server", async () => (await services()).every(isUp)).catch(async (cause) => {
    await child.kill();
    throw new Error(`serve did not come up: ${child.output.stderr.slice(-2000)}`, { cause });
  });
  return {
    ...child,
    url,
    port,
    pgPort,
    send,
    query,
    rows,
    services,
    subscribe,
    async [Symbol.asyncDispose]() {
      for (const socket of sockets) socket.close();
      await child.kill();
    },
  };
}
