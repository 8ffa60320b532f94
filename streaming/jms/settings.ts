import * as z from "zod";
import { duration } from "../../engine/duration.ts";
import { passwordOption } from "../../engine/password.ts";
import type { ConnectionType, PrepareContext } from "../../engine/step.ts";
import { brokerUrl, resolveBroker, stepOptionsOf } from "../broker_url.ts";
import { type TlsFiles, tlsOption } from "../tls.ts";
import type { DestinationType } from "./transport.ts";

export type Protocol = "stomp" | "amqp";

const PORTS: Record<string, number> = { "stomp:": 61613, "stomps:": 61612, "amqp:": 5672, "amqps:": 5671 };

function isBrokerUrl(text: string): boolean {
  const url = brokerUrl(text, Object.keys(PORTS));
  return !!url && ["", "/"].includes(url.pathname) && isPlain(decodeURIComponent(url.username + url.password));
}

/** STOMP's CONNECT frame has no way to escape a line break. */
function isPlain(text: string): boolean {
  return !/\p{Cc}/u.test(text);
}

const PLAIN_RULE = "must hold no control characters";
export const plainText = z.string().refine(isPlain, PLAIN_RULE);

const settings = {
  url: z.string().refine(
    isBrokerUrl,
    "must be stomp://, stomps://, amqp:// or amqps:// and then host:port; a broker's own tcp:// protocol is not spoken",
  ).describe("The broker: `stomp://host:61613` or `amqp://host:5672` (AMQP 1.0); `stomps` and `amqps` for TLS."),
  username: plainText.optional().describe("The user to connect as, if it is not in the URL."),
  password: passwordOption.refine(isPlain, PLAIN_RULE).optional().describe(
    "That user's password, best given as `${env:NAME}`.",
  ),
  tls: tlsOption,
  keepAlive: duration.refine((ms) => ms >= 1000 && ms <= 3_600_000, "must be from 1s to 1h").optional()
    .describe("The time between heartbeats; 15s by default. A broker that is silent for twice as long is given up."),
};
const connectionOptions = z.strictObject(settings);

export const jmsConnection: ConnectionType = {
  type: "jms",
  description: "A JMS broker, reached over STOMP or AMQP 1.0.",
  options: connectionOptions,
};

export const brokerOptions = stepOptionsOf(settings);

export interface Broker {
  readonly protocol: Protocol;
  readonly host: string;
  readonly port: number;
  readonly tls?: TlsFiles;
  readonly username?: string;
  readonly password?: string;
  readonly keepAliveMs: number;
  /** For messages: it holds no credentials. */
  readonly label: string;
}

export function brokerOf(options: z.output<z.ZodObject<typeof brokerOptions>>, context: PrepareContext): Broker {
  const given = resolveBroker("jms", options, context), { url, hostname, username, password } = given;
  const port = Number(url.port || PORTS[url.protocol]);
  return {
    protocol: url.protocol.startsWith("stomp") ? "stomp" : "amqp",
    host: hostname,
    port,
    tls: given.tls ?? (url.protocol.endsWith("s:") ? {} : undefined),
    username,
    password,
    keepAliveMs: given.keepAlive ?? 15_000,
    label: `${url.protocol}//${url.hostname}:${port}`,
  };
}

/** Which of the two options a step has. */
export function destinationTypeOf(
  options: { queue?: unknown; topic?: unknown },
  context: PrepareContext,
): DestinationType {
  if ((options.queue === undefined) === (options.topic === undefined)) {
    throw context.problem(options.topic === undefined ? [] : ["topic"], 'Give either "queue" or "topic"');
  }
  return options.queue === undefined ? "topic" : "queue";
}
