import type { Kinesis } from "@aws-sdk/client-kinesis";
import { messageOf, quoted, SamovarError } from "../../engine/errors.ts";
import { tlsSettings } from "../tls.ts";
import { unlessAborted } from "../unless_aborted.ts";
import type { Account } from "./settings.ts";

const CONNECT_TIMEOUT_MS = 10_000;
/** Time enough for the largest answer, 10 MB, on a slow link. */
const CALL_TIMEOUT_MS = 120_000;
const SILENCE_TIMEOUT_MS = 20_000;

/** A failed call. */
export class KinesisError extends SamovarError {
  /** The API's name for it, such as `ExpiredIteratorException`. */
  readonly kind: string;

  constructor(stream: string, cause: unknown) {
    const kind = cause instanceof Error ? cause.name : "Error";
    // The later lines of a signature error repeat the request, with its session token.
    const reason = messageOf(cause).split("\n")[0] || String((cause as { code?: unknown }).code ?? "no reason given");
    super("unavailable", `Kinesis stream ${quoted(stream)}: ${kind === "Error" ? "" : `${kind}: `}${reason}`);
    this.kind = kind;
  }
}

export function isKind(error: unknown, kind: RegExp): error is KinesisError {
  return error instanceof KinesisError && kind.test(error.kind);
}

export const THROTTLED = /ThroughputExceeded|Throttling|LimitExceeded/;

export type Request<T> = (api: Kinesis, options: { abortSignal: AbortSignal }) => Promise<T>;

export class Client implements AsyncDisposable {
  readonly #api: Kinesis;
  #answeredAt = NaN;

  static async open({ region, endpoint, credentials, tls }: Account): Promise<Client> {
    const [{ Kinesis }, { NodeHttpHandler }] = await Promise.all([
      import("@aws-sdk/client-kinesis"),
      import("@smithy/node-http-handler"),
    ]);
    const agent = { keepAlive: true, maxSockets: Infinity };
    // The SDK's default is HTTP/2, which emulators and many proxies do not speak.
    const requestHandler = new NodeHttpHandler({
      connectionTimeout: CONNECT_TIMEOUT_MS,
      socketTimeout: SILENCE_TIMEOUT_MS,
      httpAgent: agent,
      httpsAgent: { ...agent, ...tls && tlsSettings(tls, ""), servername: undefined },
    });
    // A copy, because the SDK writes to the credentials that it is given.
    return new Client(
      new Kinesis({ region, endpoint, credentials: credentials && { ...credentials }, requestHandler }),
    );
  }

  private constructor(api: Kinesis) {
    this.#api = api;
    api.middlewareStack.add((next) => async (args) => {
      const result = await next(args);
      this.#answeredAt = Date.parse((result.response as { headers: Record<string, string> }).headers.date);
      return result;
    });
  }

  /** The service's own time at its latest answer, rounded down to a second, or NaN if it gave none. */
  get answeredAt(): number {
    return this.#answeredAt;
  }

  /** @throws KinesisError, or the signal's reason. */
  async call<T>(stream: string, request: Request<T>, signal: AbortSignal, timeoutMs = CALL_TIMEOUT_MS): Promise<T> {
    signal.throwIfAborted();
    const call = new AbortController(), abort = (): void => call.abort();
    const timer = setTimeout(() => call.abort(new DOMException("No answer in time", "TimeoutError")), timeoutMs);
    signal.addEventListener("abort", abort);
    try {
      // The SDK heeds no signal while it looks for credentials or waits to retry.
      return await unlessAborted(request(this.#api, { abortSignal: call.signal }), call.signal);
    } catch (error) {
      signal.throwIfAborted();
      throw new KinesisError(stream, error);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", abort);
    }
  }

  [Symbol.asyncDispose](): Promise<void> {
    return Promise.resolve(this.#api.destroy());
  }
}
