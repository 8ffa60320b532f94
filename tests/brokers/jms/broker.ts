import { Buffer } from "node:buffer";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { certificates } from "../../support/certificates.ts";
import { findProgram } from "../../support/programs.ts";
import { freePort, startProcess, tempProject, until } from "../../support/project.ts";

export const LOGIN = { username: "plant", password: "s3cret:word" };
const JVM = ["-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"];

interface Product {
  readonly launcher: string;
  readonly jars: string;
  readonly factory: string;
  readonly scheme: string;
}

type Payload = string | Uint8Array | { map: string } | { object: string };

export type JmsBroker = Awaited<ReturnType<typeof start>>;

export function jmsKind(product: Product) {
  const installed = existsSync(product.jars);
  if (!installed && Deno.env.get("CI")) throw new Error(`${product.jars} is not installed`);
  return { available: installed && !!findProgram("javac"), start: () => start(product) };
}

async function start({ launcher, jars, factory, scheme }: Product) {
  await using stack = new AsyncDisposableStack();
  const folder = stack.use(tempProject()), pem = stack.use(certificates());
  const ports = [freePort(), freePort(), freePort()], classes = ["-cp", `${folder.directory}:${jars}/*`];
  const sources = [launcher, "Client"].map((name) => join(import.meta.dirname!, `${name}.java`));
  execFileSync("javac", [
    ...JVM.map((flag) => `-J${flag}`),
    "-proc:none",
    "-encoding",
    "UTF-8",
    ...classes,
    "-d",
    folder.directory,
    ...sources,
  ]);
  const stores = keyStores(pem);
  let broker: ReturnType<typeof startProcess>;
  const launch = async () => {
    const args = [folder.path("data"), ...ports.map(String), LOGIN.username, LOGIN.password];
    broker = startProcess("java", [...JVM, ...stores, ...classes, launcher, ...args]);
    await until(launcher, () => /^ready$/m.test(broker.output.stdout), 90_000).catch((cause) => {
      throw new Error(broker.output.stderr.slice(-2000), { cause });
    });
  };
  stack.defer(async () => void await broker.kill());
  const client = stack.use(javaClient([...classes, "Client", factory, `tcp://127.0.0.1:${ports[0]}`]));
  await launch();

  let channels = 0;
  const url = `${scheme}://127.0.0.1:${ports[1]}`;
  const channel = (type: "queue" | "topic" = "queue") => {
    const name = `plant.${type}${channels++}`, options = { url, ...LOGIN, [type]: name };
    return Promise.resolve({
      name,
      consumer: { type: "jms-consumer", ...options },
      producer: { type: "jms-producer", ...options },
      async publish(payloads: Payload[], properties: string[] = []) {
        await client.ask(["send", type, name, properties.join("&"), ...payloads.map(wordOf)]);
      },
    });
  };
  const kept = stack.move();
  return {
    scheme,
    pem,
    port: ports[1],
    tlsUrl: `${scheme}s://localhost:${ports[2]}`,
    channel,
    /** What a Java consumer reads from a queue. */
    async receive(queue: string, count: number, properties: string[] = []) {
      return (await client.ask(["receive", queue, `${count}`, ...properties])).map((word) => {
        const [type, persistent, body, ...values] = word.split(":");
        return { type, persistent: persistent === "true", body: Buffer.from(body, "base64"), values };
      });
    },
    kill: async () => void await broker.kill(),
    restart: async () => void await launch().then(() => client.ask(["reconnect"])),
    [Symbol.asyncDispose]: () => kept.disposeAsync(),
  };
}

function wordOf(payload: Payload) {
  const [type, body] = typeof payload === "string"
    ? ["text", payload]
    : payload instanceof Uint8Array
    ? ["bytes", payload]
    : Object.entries(payload)[0];
  return `${type}:${Buffer.from(body).toString("base64")}`;
}

/** The JVM's flags for serving with the test certificate, and trusting its authority. */
function keyStores(pem: ReturnType<typeof certificates>) {
  const keyStore = pem.path("server.p12"), trustStore = pem.path("trust.p12"), password = "password";
  const files = ["-in", pem.server.cert, "-inkey", pem.server.key, "-out", keyStore];
  execFileSync("openssl", ["pkcs12", "-export", ...files, "-passout", `pass:${password}`]);
  const trust = ["-importcert", "-noprompt", "-file", pem.ca, "-keystore", trustStore, "-storepass", password];
  execFileSync("keytool", trust, { stdio: "ignore" });
  return Object.entries({ keyStore, trustStore, keyStorePassword: password, trustStorePassword: password })
    .map(([name, value]) => `-Djavax.net.ssl.${name}=${value}`);
}

function javaClient(args: string[]) {
  const child = spawn("java", [...JVM, ...args, LOGIN.username, LOGIN.password], { stdio: ["pipe", "pipe", "ignore"] });
  const waiting: ((line: string) => void)[] = [], exited = once(child, "close");
  createInterface({ input: child.stdout }).on("line", (line) => line.startsWith("=") && waiting.shift()!(line));
  return {
    async ask(words: string[]) {
      child.stdin.write(`${words.join("\t")}\n`);
      const line = new Promise<string>((resolve) => waiting.push(resolve));
      const [status, ...answer] = (await Promise.race([line, exited.then(() => "The Java client ended")])).split("\t");
      if (status !== "=ok") throw new Error(status);
      return answer;
    },
    async [Symbol.asyncDispose]() {
      child.kill("SIGKILL");
      await exited;
    },
  };
}
