import * as z from "zod";
import type { ConnectionType, PrepareContext } from "../../engine/step.ts";
import { tlsOption, withResolvedPaths } from "../tls.ts";

function isEndpoint(text: string): boolean {
  const url = URL.parse(text);
  return !!url && /^https?:$/.test(url.protocol) && !url.username && !url.password && !url.search;
}

const connectionOptions = z.strictObject({
  region: z.string().regex(/^[a-z0-9-]+$/, "must be a region such as eu-west-1").optional().describe(
    "The AWS region. By default, that of the environment or the AWS profile.",
  ),
  endpoint: z.string().refine(isEndpoint, "must be http://host:port or https://host:port").optional().describe(
    "A URL in place of the region's own, for a VPC endpoint or an emulator.",
  ),
  credentials: z.strictObject({
    accessKeyId: z.string().min(1).describe("The access key's id."),
    secretAccessKey: z.string().min(1).describe("Its secret, best given as `${env:NAME}`."),
    sessionToken: z.string().optional().describe("The token of temporary credentials."),
  }).optional().describe("By default the AWS SDK finds them: in the environment, a profile, or the host's role."),
  tls: tlsOption,
});

export const kinesisConnection: ConnectionType = {
  type: "kinesis",
  description: "Amazon Kinesis Data Streams, in one region.",
  options: connectionOptions,
};

/** The options by which a step names its account and region. */
export const accountOptions = {
  connection: z.string().optional().describe("A connection of the project, in place of the four options below."),
  ...connectionOptions.shape,
};

export type Account = z.output<typeof connectionOptions>;

/** The account that a step names. Its own settings win over its connection's. */
export function accountOf(options: z.output<z.ZodObject<typeof accountOptions>>, context: PrepareContext): Account {
  const named = options.connection === undefined
    ? {}
    : context.connection(options.connection, ["kinesis"], ["connection"]);
  const own = options.tls && { tls: withResolvedPaths(options.tls, context.resolvePath) };
  const { region, endpoint, credentials, tls }: Account = { ...named, ...options, ...own };
  return { region, endpoint: tls ? endpoint?.replace(/^http:/i, "https:") : endpoint, credentials, tls };
}

export const STREAM_NAME = /^[\w.-]{1,128}$/;
export const STREAM_NAME_RULE = "must be up to 128 letters, digits, dots, hyphens and underscores";
