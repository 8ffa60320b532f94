import * as z from "zod";
import type { ConnectionType, PrepareContext } from "../../engine/step.ts";
import { duration } from "../../engine/duration.ts";
import { type TlsFiles, tlsOption, withResolvedPaths } from "../tls.ts";

const IS_SECURE: Record<string, boolean> = { "mqtt:": false, "tcp:": false, "mqtts:": true, "ssl:": true };

function isBrokerUrl(text: string): boolean {
  const url = URL.parse(text);
  if (!url || !Object.hasOwn(IS_SECURE, url.protocol) || !url.hostname) return false;
  try {
    decodeURIComponent(url.username + url.password);
    return ["", "/"].includes(url.pathname) && !url.search && !url.hash;
  } catch {
    return false;
  }
}

const settings = {
  url: z.string().refine(isBrokerUrl, "must be mqtt://host:port or mqtts://host:port, with nothing after the port")
    .describe("The broker: `mqtt://host:1883`, or `mqtts://host:8883` for TLS."),
  username: z.string().optional().describe("The user to connect as, if it is not in the URL."),
  password: z.string().optional().describe("That user's password, best given as `${env:NAME}`."),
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

/** The options by which a step names its broker. */
export const brokerOptions = {
  connection: z.string().optional().describe("A connection of the project, in place of `url`."),
  ...settings,
  url: settings.url.optional().describe(settings.url.description!),
};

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

/** The broker that a step names. Its own settings win over its connection's. */
export function brokerOf(options: z.output<z.ZodObject<typeof brokerOptions>>, context: PrepareContext): Broker {
  if ((options.connection === undefined) === (options.url === undefined)) {
    throw context.problem(options.url ? ["url"] : [], 'Give the broker as either "url" or "connection"');
  }
  const named = options.connection === undefined
    ? {}
    : context.connection(options.connection, ["mqtt"], ["connection"]);
  const given = { ...named, ...options } as z.output<typeof connectionOptions>;
  const url = new URL(given.url);
  const files = options.tls ? withResolvedPaths(options.tls, (path) => context.resolvePath(path)) : given.tls;
  const tls = files ?? (IS_SECURE[url.protocol] ? {} : undefined);
  const port = Number(url.port || (tls ? 8883 : 1883));
  return {
    hostname: url.hostname.replace(/^\[|\]$/g, ""),
    port,
    tls,
    username: given.username || decodeURIComponent(url.username) || undefined,
    password: given.password || decodeURIComponent(url.password) || undefined,
    version: given.version && (given.version === "5" ? 5 : 4),
    keepAliveSeconds: (given.keepAlive ?? 30_000) / 1000,
    label: `${url.protocol}//${url.hostname}:${port}`,
  };
}

export const qosOption = z.literal([0, 1, 2]).default(1).describe("The quality of service: 0, 1 or 2.");
