// What the connectors that name their broker by a URL have in common.
import * as z from "zod";
import type { PrepareContext } from "../engine/step.ts";
import { type TlsFiles, withResolvedPaths } from "./tls.ts";

interface UrlSettings {
  readonly url: string;
  readonly username?: string;
  readonly password?: string;
  readonly tls?: TlsFiles;
}

export interface BrokerAddress extends Omit<UrlSettings, "url"> {
  readonly url: URL;
  /** An IPv6 address has no brackets. */
  readonly hostname: string;
}

type StepOptions<Shape> = Omit<Shape, "url"> & {
  connection: z.ZodOptional<z.ZodString>;
  url: z.ZodOptional<z.ZodString>;
};

/** The URL, if it has one of these protocols and a host, no query, and only escapes that can be decoded. */
export function brokerUrl(text: string, protocols: readonly string[]): URL | undefined {
  const url = URL.parse(text);
  if (!url || !protocols.includes(url.protocol) || !url.hostname || url.search || url.hash) return undefined;
  try {
    for (const part of [url.username, url.password, url.pathname]) decodeURIComponent(part);
    return url;
  } catch {
    return undefined;
  }
}

/** A connection's settings, as the options by which a step names its broker. */
export function stepOptionsOf<Shape extends { url: z.ZodString }>(settings: Shape): StepOptions<Shape> {
  return {
    connection: z.string().optional().describe("A connection of the project, in place of `url`."),
    ...settings,
    url: settings.url.optional().describe(settings.url.description!),
  };
}

/** A step's own settings over its connection's, and those over what the URL says. */
export function resolveBroker<Options extends Partial<UrlSettings> & { connection?: string }>(
  type: string,
  options: Options,
  context: PrepareContext,
): Omit<Options, keyof UrlSettings> & BrokerAddress {
  if ((options.connection === undefined) === (options.url === undefined)) {
    throw context.problem(options.url ? ["url"] : [], 'Give the broker as either "url" or "connection"');
  }
  const named = options.connection === undefined ? {} : context.connection(options.connection, [type], ["connection"]);
  const given = { ...named, ...options }, url = new URL(given.url!);
  return {
    ...given,
    url,
    hostname: url.hostname.replace(/^\[|\]$/g, ""),
    tls: options.tls ? withResolvedPaths(options.tls, (path) => context.resolvePath(path)) : given.tls,
    username: given.username || decodeURIComponent(url.username) || undefined,
    password: given.password || decodeURIComponent(url.password) || undefined,
  };
}
