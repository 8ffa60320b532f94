import * as z from "zod";
import { passwordOption } from "../../engine/password.ts";
import type { ConnectionType, PrepareContext } from "../../engine/step.ts";
import { duration } from "../../engine/duration.ts";
import { brokerUrl, resolveBroker, stepOptionsOf } from "../broker_url.ts";
import { type TlsFiles, tlsOption } from "../tls.ts";

const IS_SECURE: Record<string, boolean> = { "mqtt:": false, "tcp:": false, "mqtts:": true, "ssl:": true };

function isBrokerUrl(text: string): boolean {
  const url = brokerUrl(text, Object.keys(IS_SECURE));
  return !!url && ["", "/"].includes(url.pathname);
}

const settings = {
  url: z.string().refine(isBrokerUrl, "must be mqtt://host:port or mqtts://host:port, with nothing after the port")
    .describe("The broker: `mqtt://host:1883`, or `mqtts://host:8883` for TLS."),
  username: z.string().optional().describe("The user to connect as, if it is not in the URL."),
  password: passwordOption.optional().describe("That user's password, best given as `${env:NAME}`."),
  tls: tlsOption,
  version: z.enum(["5", "3.1.1"]).optional().describe("The protocol version. By default 5, or 3.1.1 if 5 is refused."),
  keepAlive: duration.refine((ms) => ms % 1000 === 0 && ms <= 65_535_000, "must be whole seconds, up to 18h").optional()
    .describe("How long the connection may be silent before it is tested; 30s by default."),
};
const connectionOptions = z.strictObject(settings);

export const mqttConnection: ConnectionType = {
  type: "mqtt",
  description: "An MQTT broker.",
  options: connectionOptions,
};

export const brokerOptions = stepOptionsOf(settings);

export interface Broker {
  readonly hostname: string;
  readonly port: number;
  readonly tls?: TlsFiles;
  readonly username?: string;
  readonly password?: string;
  readonly version?: 4 | 5;
  readonly keepAliveSeconds: number;
  /** For messages: it holds no credentials. */
  readonly label: string;
}

export function brokerOf(options: z.output<z.ZodObject<typeof brokerOptions>>, context: PrepareContext): Broker {
  const given = resolveBroker("mqtt", options, context), { url, hostname, username, password } = given;
  const tls = given.tls ?? (IS_SECURE[url.protocol] ? {} : undefined);
  const port = Number(url.port || (tls ? 8883 : 1883));
  return {
    hostname,
    port,
    tls,
    username,
    password,
    version: given.version && (given.version === "5" ? 5 : 4),
    keepAliveSeconds: (given.keepAlive ?? 30_000) / 1000,
    label: `${url.protocol}//${url.hostname}:${port}`,
  };
}

export const qosOption = z.literal([0, 1, 2]).default(1).describe("The quality of service: 0, 1 or 2.");
