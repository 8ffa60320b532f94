import { Buffer } from "node:buffer";
import * as z from "zod";
import { duration } from "../../engine/duration.ts";
import { passwordOption } from "../../engine/password.ts";
import type { ConnectionType, PrepareContext } from "../../engine/step.ts";
import { brokerUrl, resolveBroker, stepOptionsOf } from "../broker_url.ts";
import { type TlsFiles, tlsOption } from "../tls.ts";

function isBrokerUrl(text: string): boolean {
  return !!brokerUrl(text, ["amqp:", "amqps:"]);
}

const settings = {
  url: z.string().refine(isBrokerUrl, "must be amqp://host:port/vhost or amqps://host:port/vhost, with no query")
    .describe("The broker: `amqp://host:5672`, or `amqps://host:5671` for TLS. A path names the virtual host."),
  username: z.string().optional().describe(
    "The user, if it is not in the URL. Without one, the client certificate signs in, or else `guest`.",
  ),
  password: passwordOption.optional().describe("That user's password, best given as `${env:NAME}`."),
  heartbeat: duration.refine((ms) => ms % 1000 === 0 && ms > 0 && ms <= 3_600_000, "must be whole seconds, 1s to 1h")
    .optional().describe("A connection that is silent for twice this time is given up; 15s by default."),
  tls: tlsOption,
};
const connectionOptions = z.strictObject(settings);

export const amqpConnection: ConnectionType = {
  type: "amqp",
  description: "An AMQP 0-9-1 broker, such as RabbitMQ.",
  options: connectionOptions,
};

export const brokerOptions = stepOptionsOf(settings);

export interface Broker {
  readonly hostname: string;
  readonly port: number;
  readonly vhost: string;
  readonly tls?: TlsFiles;
  readonly username?: string;
  readonly password?: string;
  readonly heartbeatSeconds: number;
  /** For messages: it holds no credentials. */
  readonly label: string;
}

export function brokerOf(options: z.output<z.ZodObject<typeof brokerOptions>>, context: PrepareContext): Broker {
  const given = resolveBroker("amqp", options, context), { url, hostname, username, password } = given;
  const tls = given.tls ?? (url.protocol === "amqps:" ? {} : undefined);
  const port = Number(url.port || (tls ? 5671 : 5672));
  return {
    hostname,
    port,
    vhost: url.pathname.slice(1),
    tls,
    username,
    password,
    heartbeatSeconds: (given.heartbeat ?? 15_000) / 1000,
    label: `${tls ? "amqps" : "amqp"}://${url.hostname}:${port}${url.pathname}`,
  };
}

/** Names and routing keys travel with a length of one byte. */
export function isShortString(text: string): boolean {
  return Buffer.byteLength(text) <= 255;
}

export const shortString = z.string().refine(isShortString, "must be at most 255 bytes");
export const exchangeTypeOption = z.enum(["direct", "fanout", "topic", "headers"]);
