import { Buffer } from "node:buffer";
import { type ErrorCode, messageOf, SamovarError } from "../engine/errors.ts";
import type { Log } from "../engine/log.ts";
import { isLoopback } from "../services/project/loopback.ts";
import type { ErrorResponse } from "../wire/http.ts";
import type { ErrorJson } from "../wire/values.ts";
import { UsageError } from "./arguments.ts";

export interface PostOptions<Answer> {
  readonly authorization: string;
  readonly request?: unknown;
  /** What a whole answer has. */
  readonly expects: readonly (keyof Answer)[];
  readonly signal?: AbortSignal;
}

export async function post<Answer>(url: URL, path: string, options: PostOptions<Answer>): Promise<Answer> {
  const { authorization, request, expects, signal } = options;
  const response = await fetch(new URL(path, url), {
    method: "POST",
    headers: { authorization, "content-type": "application/json" },
    body: JSON.stringify(request),
    redirect: "manual",
    signal,
  }).catch(unreachable(url));
  const body: Partial<Answer & ErrorResponse> | undefined = await response.json().catch(() => undefined);
  signal?.throwIfAborted();
  if (body?.error?.message) throw errorFrom(body.error);
  if (!response.ok) throw refusal(url, response.status);
  if (expects.every((key) => body?.[key] !== undefined)) return body as Answer;
  throw new SamovarError("unavailable", `${url.origin} did not send a whole result; see its log`);
}

export function unreachable(url: URL): (error: unknown) => never {
  return (error) => {
    if (error instanceof SamovarError) throw error;
    const reason = messageOf((error as Error).cause ?? error);
    throw new SamovarError("unavailable", `Cannot reach ${url.origin}: ${reason}`, { cause: error });
  };
}

/** The Authorization header, from the environment. */
export function credentialsFor(url: URL, user: string | undefined, log: Log): string {
  const authorization = authorizationFor(user);
  if (url.protocol === "http:" && !isLoopback(url.hostname)) {
    log("warn", `Credentials and data cross the network to ${url.host} unencrypted; prefer https`);
  }
  return authorization;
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
