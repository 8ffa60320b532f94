import { Buffer } from "node:buffer";
import { STATUS_CODES } from "node:http";
import { type Clock, sleep } from "../../engine/clock.ts";
import { formatDuration } from "../../engine/duration.ts";
import { messageOf, SamovarError } from "../../engine/errors.ts";
import type { RestOptions } from "./options.ts";
import { type HttpRequest, isHttp, redirected } from "./request.ts";

const MAX_REDIRECTS = 10;
const FIRST_WAIT_MS = 500, LONGEST_BACKOFF_MS = 30_000, LONGEST_RETRY_AFTER_MS = 300_000;
const REDIRECTS = [301, 302, 303, 307, 308];

export interface HttpResponse {
  readonly status: number;
  readonly headers: Headers;
  readonly text: string;
  readonly bytes: number;
  /** How long the attempt took. */
  readonly ms: number;
  /** Where it came from, after any redirects. */
  readonly url: URL;
}

export interface Exchange
  extends Pick<RestOptions, "timeout" | "retries" | "readOnly" | "maxBytes" | "anyStatus" | "whenDown" | "encoding"> {
  readonly clock: Clock;
  readonly signal: AbortSignal;
}

/** Names a request by its origin alone, since a path or a query string may hold a secret. */
export function describeRequest({ method, url }: HttpRequest): string {
  return `${method} to ${url.origin}`;
}

/** A fault that trying again would not cure. It rejects the row. */
export function refusal(request: HttpRequest, why: string): SamovarError {
  return new SamovarError("invalid_value", `${describeRequest(request)} ${why}`);
}

/** A failed attempt that may succeed later. */
class Setback extends Error {
  constructor(message: string, readonly waitMs?: number) {
    super(message);
  }
}

/**
 * Gets a 2xx response, trying again where that is safe.
 * @throws a data error for a refusal, and `unavailable` when the server stays down.
 */
export async function exchange(request: HttpRequest, settings: Exchange): Promise<HttpResponse> {
  const { clock, signal, retries, readOnly } = settings;
  const repeatable = readOnly || !["POST", "PATCH"].includes(request.method) ||
    Boolean(request.headers.get("idempotency-key"));
  for (let attempts = 1;; attempts++) {
    try {
      return await attempt(request, settings);
    } catch (error) {
      if (!(error instanceof Setback)) throw error;
      const waitMs = error.waitMs ??
        Math.min(FIRST_WAIT_MS * 2 ** (attempts - 1), LONGEST_BACKOFF_MS) * (1 - Math.random() / 4);
      const ending = !repeatable
        ? "; it is sent again only with an Idempotency-Key header"
        : waitMs > LONGEST_RETRY_AFTER_MS
        ? `, and asks for a wait of more than ${formatDuration(LONGEST_RETRY_AFTER_MS)}`
        : attempts > retries
        ? ` (attempt ${attempts} of ${attempts})`
        : undefined;
      const code = settings.whenDown === "reject" ? "invalid_value" : "unavailable";
      if (ending) throw new SamovarError(code, `${describeRequest(request)} ${error.message}${ending}`);
      await sleep(clock, waitMs, signal);
    }
  }
}

async function attempt(request: HttpRequest, settings: Exchange): Promise<HttpResponse> {
  const { clock, signal, timeout, anyStatus } = settings, start = clock.now();
  signal.throwIfAborted();
  const controller = new AbortController(), abort = (): void => controller.abort();
  const cancelTimer = clock.after(timeout, abort);
  signal.addEventListener("abort", abort);
  try {
    const { response, url } = await followed(request, controller.signal);
    const { status, headers } = response;
    if (response.ok || anyStatus) {
      return {
        status,
        headers,
        url,
        ...await bodyOf(request, response, settings),
        ms: Math.round(clock.now() - start),
      };
    }
    await response.body?.cancel();
    const answer = `was answered with ${status} ${STATUS_CODES[status] ?? ""}`.trimEnd();
    if (status < 500 && status !== 408 && status !== 429) throw refusal(request, answer);
    throw new Setback(answer, retryAfterMs(headers.get("retry-after"), clock));
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof SamovarError || error instanceof Setback) throw error;
    throw new Setback(
      controller.signal.aborted
        ? `got no whole answer within ${formatDuration(timeout)}`
        : `failed: ${networkFault(error)}`,
    );
  } finally {
    cancelTimer();
    signal.removeEventListener("abort", abort);
  }
}

async function followed(first: HttpRequest, signal: AbortSignal): Promise<{ response: Response; url: URL }> {
  for (let request = first, redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const { url, ...init } = request;
    const response = await fetch(url, { ...init, signal, redirect: "manual" });
    const location = response.headers.get("location");
    if (!REDIRECTS.includes(response.status) || location === null) return { response, url };
    await response.body?.cancel();
    request = redirected(request, resolved(first, location, url));
    if (request.method === "GET" || request.method === "HEAD" || response.status > 303) continue;
    // A browser would go on with GET, and the rows would seem to have been delivered.
    if (response.status !== 303) {
      throw refusal(first, `was answered with ${response.status}; set url to where it has moved`);
    }
    request = { ...request, method: "GET", body: undefined };
  }
  throw refusal(first, `was redirected more than ${MAX_REDIRECTS} times`);
}

/** The address that a server pointed to. */
export function resolved(request: HttpRequest, reference: string, base: URL): URL {
  const url = URL.parse(reference, base);
  if (url && isHttp(url) && !url.username && !url.password) return url;
  throw refusal(request, "was pointed to an address that is not a plain http or https URL");
}

async function bodyOf(
  request: HttpRequest,
  response: Response,
  { maxBytes, encoding }: Exchange,
): Promise<{ text: string; bytes: number }> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of response.body ?? []) {
    if ((bytes += chunk.length) > maxBytes) throw refusal(request, `was answered with more than maxBytes, ${maxBytes}`);
    chunks.push(chunk);
  }
  const charset = /charset="?([\w-]{1,40})/i.exec(response.headers.get("content-type") ?? "")?.[1] ?? encoding;
  try {
    return { text: new TextDecoder(charset, { fatal: true }).decode(Buffer.concat(chunks)), bytes };
  } catch {
    throw refusal(request, `was answered with bytes that are not ${charset} text`);
  }
}

function retryAfterMs(header: string | null, clock: Clock): number | undefined {
  const ms = /^\d+$/.test(header ?? "") ? Number(header) * 1000 : Date.parse(header ?? "") - clock.now();
  return ms > 0 ? ms : undefined;
}

const NETWORK_FAULTS: readonly (readonly [RegExp, string])[] = [
  [/refused/i, "the connection was refused"],
  [/dns error|lookup address/i, "the host's name was not found"],
  [/certificate/i, "the server's certificate is not trusted"],
  [/unreachable/i, "the network is unreachable"],
  [/blocked/i, "that port is not one for HTTP"],
];

/** In fixed words, because the runtime's own message quotes the whole URL. */
function networkFault(error: unknown): string {
  const message = `${messageOf(error)} ${error instanceof Error ? messageOf(error.cause) : ""}`.replace(
    /https?:\S+/g,
    "",
  );
  return NETWORK_FAULTS.find(([pattern]) => pattern.test(message))?.[1] ?? "the connection was lost";
}
