import * as z from "zod";
import { quoted, SamovarError } from "../../engine/errors.ts";
import { passwordOption } from "../../engine/password.ts";
import type { ConnectionType, PrepareContext } from "../../engine/step.ts";
import { type TlsFiles, tlsOption, withResolvedPaths } from "../tls.ts";

export interface Address {
  readonly host: string;
  readonly port: number;
}

export const TOPIC_RULE = 'up to 249 letters, digits, ".", "_" and "-"';

export function isTopicName(name: string): boolean {
  return /^(?!\.\.?$)[\w.-]{1,249}$/.test(name);
}

/** A caller's value may be part of one topic's name. */
export function withinTopicName(value: string): string {
  if (/^(?!__)[\w.-]*$/.test(value)) return value;
  throw new SamovarError("invalid_value", `${quoted(value)} must be part of a topic's name, and not start with "__"`);
}

function addressOf(text: string): Address | undefined {
  const [, name, ipv6, port = "9092"] = /^(?:([\w.-]+)|\[([\da-f:.]+)\])(?::(\d{1,5}))?$/i.exec(text.trim()) ?? [];
  return (name ?? ipv6) && +port > 0 && +port < 65_536 ? { host: name ?? ipv6, port: +port } : undefined;
}

function listed(brokers: string | string[]): string[] {
  return [brokers].flat().flatMap((text) => text.split(","));
}

const settings = {
  brokers: z.union([z.string(), z.array(z.string()).min(1).max(100)], "expected host:port, or a list of them")
    .refine((brokers) => listed(brokers).every(addressOf), "each must be host:port, with nothing before or after")
    .describe("One or more brokers of the cluster, as `host:9092`, in a list or with commas between."),
  username: z.string().min(1).optional().describe("The user to log in as, by SASL."),
  password: passwordOption.optional().describe("That user's password, best given as `${env:NAME}`."),
  mechanism: z.enum(["plain", "scram-sha-256", "scram-sha-512"]).optional().describe(
    "The SASL mechanism. It is needed with `username`; `plain` shows the password to the network unless `tls` is on.",
  ),
  tls: tlsOption,
};
const connectionOptions = z.strictObject(settings);

export const kafkaConnection: ConnectionType = {
  type: "kafka",
  description: "An Apache Kafka cluster.",
  options: connectionOptions,
};

/** The options by which a step names its cluster. */
export const clusterOptions = {
  connection: z.string().optional().describe("A connection of the project, in place of `brokers`."),
  ...settings,
  brokers: settings.brokers.optional().describe(settings.brokers.description!),
};

export interface ClusterSettings {
  readonly brokers: readonly Address[];
  readonly tls?: TlsFiles;
  readonly sasl?: {
    readonly mechanism: Uppercase<NonNullable<z.output<typeof settings.mechanism>>>;
    readonly username: string;
    readonly password: string;
  };
}

/** The cluster that a step names. Its own settings win over its connection's. */
export function clusterOf(
  options: z.output<z.ZodObject<typeof clusterOptions>>,
  context: PrepareContext,
): ClusterSettings {
  if ((options.connection === undefined) === (options.brokers === undefined)) {
    throw context.problem(options.brokers ? ["brokers"] : [], 'Give the cluster as either "brokers" or "connection"');
  }
  const named = options.connection === undefined
    ? {}
    : context.connection(options.connection, ["kafka"], ["connection"]);
  const { brokers, username, password, mechanism, tls } = { ...named, ...options } as z.output<
    typeof connectionOptions
  >;
  const login = [username, password, mechanism].filter((part) => part !== undefined);
  if (login.length % 3) throw context.problem([], '"username", "password" and "mechanism" go together');
  return {
    brokers: listed(brokers).map((text) => addressOf(text)!),
    tls: options.tls ? withResolvedPaths(options.tls, context.resolvePath) : tls,
    sasl: mechanism &&
      { mechanism: mechanism.toUpperCase() as Uppercase<typeof mechanism>, username: username!, password: password! },
  };
}
