import { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import { type ConfirmChannel, connect } from "amqplib";
import { certificates } from "../support/certificates.ts";
import { findProgram } from "../support/programs.ts";
import { freePort, startProcess, tempProject, until } from "../support/project.ts";
import type { BrokerKind } from "./broker.ts";

/** Debian's wrappers in /usr/sbin change the user and the folders. */
const BIN = "/usr/lib/rabbitmq/bin";
const LOOPBACK_ONLY = "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}";

export const USER = "client", SECRET = "p@ss/word-9", MAX_MESSAGE_BYTES = 100_000;

async function startRabbit() {
  const pem = certificates(), [port, tlsPort, epmdPort, nodePort] = [0, 1, 2, 3].map(freePort);
  const folder = tempProject({
    plugins: "[rabbitmq_auth_mechanism_ssl].",
    "rabbitmq.conf": `listeners.tcp.1 = 127.0.0.1:${port}
listeners.ssl.1 = 127.0.0.1:${tlsPort}
distribution.listener.interface = 127.0.0.1
ssl_options.cacertfile = ${pem.ca}
ssl_options.certfile = ${pem.server.cert}
ssl_options.keyfile = ${pem.server.key}
ssl_options.verify = verify_peer
ssl_options.fail_if_no_peer_cert = true
auth_mechanisms.1 = PLAIN
auth_mechanisms.2 = EXTERNAL
ssl_cert_login_from = common_name
default_user = ${USER}
default_pass = ${SECRET}
max_message_size = ${MAX_MESSAGE_BYTES}
`,
  });
  const env = {
    HOME: folder.directory,
    ERL_EPMD_ADDRESS: "127.0.0.1",
    ERL_EPMD_PORT: `${epmdPort}`,
    RABBITMQ_NODENAME: "test@localhost",
    RABBITMQ_DIST_PORT: `${nodePort}`,
    RABBITMQ_CONFIG_FILE: folder.path("rabbitmq.conf"),
    RABBITMQ_MNESIA_BASE: folder.path("data"),
    RABBITMQ_LOG_BASE: folder.path("log"),
    RABBITMQ_ENABLED_PLUGINS_FILE: folder.path("plugins"),
    RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: `+S 1:1 +sbwt none +sbwtdcpu none +sbwtdio none ${LOOPBACK_ONLY}`,
    RABBITMQ_CTL_ERL_ARGS: `+S 1:1 ${LOOPBACK_ONLY}`,
    // The script then becomes the broker, so that killing it leaves nothing behind.
    RUNNING_UNDER_SYSTEMD: "true",
  };
  const url = `amqp://${USER}:${encodeURIComponent(SECRET)}@127.0.0.1:${port}`;
  const epmd = startProcess("epmd", [], env);
  let server: ReturnType<typeof startProcess>, queues = 0;

  /** Does something on a connection of its own. */
  async function admin<T>(work: (channel: ConfirmChannel) => Promise<T>) {
    const model = await connect(url, { noDelay: true });
    model.on("error", () => {});
    const closed = new Promise((done) => model.on("close", done));
    try {
      return await work((await model.createConfirmChannel()).on("error", () => {}));
    } finally {
      await Promise.race([model.close().catch(() => {}), closed]);
    }
  }
  const publish = (exchange: string, key: string, payloads: (string | Uint8Array)[], options = {}) =>
    admin((channel) => {
      for (const each of payloads) channel.publish(exchange, key, Buffer.from(each), { persistent: true, ...options });
      return channel.waitForConfirms();
    });
  const broker = {
    url,
    port,
    tlsPort,
    pem,
    admin,
    publish,
    async channel() {
      const queue = `queue${++queues}`;
      await admin((channel) => channel.assertQueue(queue, { durable: true }));
      return {
        queue,
        settings: { connections: { rabbit: { type: "amqp", url } } },
        consumer: { type: "amqp-consumer", connection: "rabbit", queue },
        producer: { type: "amqp-producer", connection: "rabbit", queue },
        publish: (payloads: (string | Uint8Array)[]) => publish("", queue, payloads),
      };
    },
    async control(...args: string[]) {
      const { exited, output } = startProcess(`${BIN}/rabbitmqctl`, args, env);
      if (await exited !== 0) throw new Error(output.stderr);
    },
    kill: async () => void await server.kill(),
    async restart() {
      server = startProcess(`${BIN}/rabbitmq-server`, [], env);
      await until("RabbitMQ", () => admin(() => Promise.resolve(true)), 120_000).catch((cause) => {
        throw new Error(server.output.stdout + server.output.stderr, { cause });
      });
    },
    async [Symbol.asyncDispose]() {
      await server.kill();
      await epmd.kill();
      folder[Symbol.dispose]();
      pem[Symbol.dispose]();
    },
  };
  await broker.restart().catch(async (error) => {
    await broker[Symbol.asyncDispose]();
    throw error;
  });
  return broker;
}

export const kind = {
  available: !!findProgram("rabbitmq-server") && existsSync(BIN),
  start: startRabbit,
} satisfies BrokerKind;
