import { Buffer } from "node:buffer";
import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { type ErrorCode, messageOf, SamovarError } from "../engine/errors.ts";
import type { Log } from "../engine/log.ts";
import { isLoopback } from "../services/project/loopback.ts";
import type { ErrorResponse } from "../wire/http.ts";
import type { ErrorJson } from "../wire/values.ts";
import { UsageError } from "./arguments.ts";
import { readCertificate } from "./certificates.ts";

export interface RemoteOptions {
  url?: URL;
  user?: string;
  tlsCa?: string;
}

/** A running server, and how to be let in. */
export interface Remote {
  readonly url: URL;
  readonly authorization: string;
  readonly trust: { readonly ca?: string; readonly rejectUnauthorized?: boolean };
}

export interface CallOptions<Answer> {
  readonly method?: string;
  readonly request?: unknown;
  /** What a whole answer has. */
  readonly expects?: readonly (keyof Answer)[];
  readonly signal?: AbortSignal;
}

/** The server that `--url` names, if it is given, with credentials from the environment. */
export function remoteOf({ url, user, tlsCa }: RemoteOptions, log: Log): Remote | undefined {
  if (tlsCa !== undefined && url?.protocol !== "https:") throw new UsageError("--tls-ca needs a --url with https");
  if (!url) {
    if (user !== undefined) throw new UsageError("--user needs --url");
    return undefined;
  }
  const authorization = authorizationFor(user);
  if (url.protocol === "http:" && !isLoopback(url.hostname)) {
    log("warn", `Credentials and data cross the network to ${url.host} unencrypted; prefer https`);
  }
  return { url, authorization, trust: tlsCa === undefined ? {} : { ca: readCertificate("--tls-ca", tlsCa)[0] } };
}

export async function call<Answer>(remote: Remote, path: string, options: CallOptions<Answer>): Promise<Answer> {
  const { url, authorization, trust } = remote, { method = "POST", request, expects = [], signal } = options;
  const http = url.protocol === "https:" ? await import("node:https") : await import("node:http");
  const headers = { authorization, "content-type": "application/json" };
  const outgoing = http.request(new URL(path, url), { method, headers, signal, agent: false, ...trust });
  // A refusal may come, and close the connection, while the body is still being sent.
  outgoing.on("error", () => {}).end(JSON.stringify(request));
  const [response]: IncomingMessage[] = await once(outgoing, "response", { signal }).catch((error) => {
    signal?.throwIfAborted();
    return unreachable(url)(error);
  });
  const body = await json(response).catch(() => undefined) as Partial<Answer & ErrorResponse> | undefined;
  signal?.throwIfAborted();
  if (body?.error?.message) throw errorFrom(body.error);
  if (response.statusCode! >= 300) throw refusal(url, response.statusCode);
  if (expects.every((key) => body?.[key] !== undefined)) return body as Answer;
  throw new SamovarError("unavailable", `${url.origin} did not send a whole result; see its log`);
}

export function unreachable(url: URL): (error: unknown) => never {
  return (error) => {
    if (error instanceof SamovarError) throw error;
    const reason = messageOf((error as Error).cause ?? error);
    const hint = /issuer|self.signed|unable to verify/i.test(reason) ? "; name its authority with --tls-ca" : "";
    throw new SamovarError("unavailable", `Cannot reach ${url.origin}: ${reason}${hint}`, { cause: error });
  };
}

function authorizationFor(user: string | undefined): string {
  const token = Deno.env.get("SAMOVAR_TOKEN")?.trim();
  if (token && user === undefined) {
    // The HTTP client's own refusal of a header could repeat it.
    if (!/^[!-~]+$/.test(token)) throw new UsageError("SAMOVAR_TOKEN holds characters that no token has");
    return `Bearer ${token}`;
  }
  const name = user ?? "admin";
  const password = Deno.env.get("SAMOVAR_PASSWORD") || (name === "admin" && Deno.env.get("SAMOVAR_ADMIN_PASSWORD"));
  if (!password) throw new UsageError(`--url needs credentials: set SAMOVAR_PASSWORD for ${name}, or SAMOVAR_TOKEN`);
  return `Basic ${Buffer.from(`${name}:${password}`).toString("base64")}`;
}

export function errorFrom({ code, message, line, column }: ErrorJson): SamovarError {
  return new SamovarError(code as ErrorCode, message, { place: line && column ? { line, column } : undefined });
}

export function refusal(url: URL, status: number | undefined): SamovarError {
  return status === 401
    ? new SamovarError("unauthenticated", `${url.origin} refused the credentials`)
    : new SamovarError("unavailable", `${url.href} answered with HTTP status ${status}; check --url`);
}
