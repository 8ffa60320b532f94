import { Buffer } from "node:buffer";
import { type Batch, rowsOf } from "../../engine/batch.ts";
import { compileProjection } from "../../engine/compiler/mod.ts";
import { quoted, SamovarError } from "../../engine/errors.ts";
import type { Evaluation, Expression } from "../../engine/expression.ts";
import { spellingOf } from "../../engine/raw_options.ts";
import type { PrepareContext } from "../../engine/step.ts";
import type { Value } from "../../engine/types.ts";
import { castTo, literal } from "../../sql/build.ts";
import { bindPayload, bindPerRow } from "../../sql/per_row.ts";
import { escapeInUrl, isPastHost, mediaTypeOf } from "./escapes.ts";
import type { RestOptions } from "./options.ts";

export interface HttpRequest {
  readonly method: string;
  readonly url: URL;
  readonly headers: Headers;
  readonly body?: string | Uint8Array<ArrayBuffer>;
}

const PLACEHOLDER = /\{([\p{L}_][\p{L}\p{N}_]*)\}/u;
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_VALUE = /^[\t -~\xa0-\xff]*$/;
const SET_BY_HTTP = /^(?:host|content-length|transfer-encoding|connection)$/i;

/** Makes a request from each row. It throws a data error, which shows none of the request, for a row that gives none. */
export function requestMaker(
  options: RestOptions,
  context: PrepareContext,
): (rows: Batch, evaluation: Evaluation) => HttpRequest[] {
  const { method, auth, query = new Map(), headers = new Map() } = options;
  for (const name of headers.keys()) {
    if (!HEADER_NAME.test(name) || SET_BY_HTTP.test(name)) {
      throw context.problem(["headers", name], `${quoted(name)} cannot be set as a header`);
    }
  }
  const authorization = auth &&
    ("token" in auth
      ? `Bearer ${auth.token}`
      : `Basic ${Buffer.from(`${auth.user}:${auth.password}`).toString("base64")}`);
  if (authorization && !HEADER_VALUE.test(authorization)) {
    throw context.problem(["auth"], "The token has a character that a header cannot hold");
  }
  const named = (option: "query" | "headers"): Expression[] =>
    Array.from(options[option] ?? [], ([name, value]) => castTo("string", bindPerRow(value, [option, name], context)));
  const url = urlParts(options, context);
  const project = compileProjection([bodyOf(options, context), ...url.values, ...named("query"), ...named("headers")]);

  function requestOf([body, ...values]: Value[]): HttpRequest {
    const texts = values as (string | null)[];
    const request = {
      method,
      url: url.join(texts.splice(0, url.values.length)),
      headers: new Headers(),
      body: body ?? undefined,
    } as HttpRequest;
    for (const name of query.keys()) {
      const value = texts.shift()!;
      if (value !== null) addParameter(request.url, name, value);
    }
    if (body !== null) {
      request.headers.set("content-type", typeof body === "string" ? mediaTypeOf(body) : "application/octet-stream");
    }
    if (options.fields) request.headers.set("accept", "application/json");
    if (authorization) request.headers.set("authorization", authorization);
    for (const name of headers.keys()) {
      const value = texts.shift()!;
      if (value === null) continue;
      if (!HEADER_VALUE.test(value)) {
        throw invalid(
          `The value of the header ${quoted(name)} has a line break, or another character that a header cannot hold`,
        );
      }
      request.headers.set(name, value);
    }
    return request;
  }
  return (rows, evaluation) => rowsOf(project(rows, evaluation)).map(requestOf);
}

/** Leaves the other parameters spelt as they were, which `searchParams` would not. */
export function addParameter(url: URL, name: string, value: string): void {
  url.search += `${url.search ? "&" : ""}${encodeURIComponent(name.toWellFormed())}=${
    encodeURIComponent(value.toWellFormed())
  }`;
}

// The text of `url` and `body` comes with its variables expanded and escaped. An expression is bound as it was
// written, so that they stay values in it.
function asWritten(option: "url" | "body", context: PrepareContext): Exclude<RestOptions["url"], string> {
  const [[key, text]] = Object.entries(context.written([option]) as object);
  return key === "field" ? { field: spellingOf(text) ?? text } : { expression: spellingOf(text) ?? text };
}

function bodyOf({ method, body }: RestOptions, context: PrepareContext): Expression {
  if (body === undefined) {
    const sendsRow = context.input.length > 0 && ["POST", "PUT", "PATCH"].includes(method);
    return sendsRow ? bindPayload(undefined, ["body"], context) : literal("string", null);
  }
  if (method === "GET" || method === "HEAD") {
    throw context.problem(["body"], `A ${method} request has no body; set method`);
  }
  return typeof body === "string"
    ? literal("string", body)
    : bindPayload(asWritten("body", context), ["body"], context);
}

function urlParts(
  { url }: RestOptions,
  context: PrepareContext,
): { values: Expression[]; join(values: (string | null)[]): URL } {
  if (typeof url !== "string") {
    return {
      values: [castTo("string", bindPerRow(asWritten("url", context), ["url"], context))],
      join: ([text]) => checkedUrl(text ?? ""),
    };
  }
  const parts = url.split(PLACEHOLDER),
    names = parts.filter((_, i) => i % 2 === 1),
    texts = parts.filter((_, i) => i % 2 === 0);
  context.within(["url"], () => checkedUrl(texts.join("x")));
  if (names.length > 0 && !isPastHost(texts[0])) {
    throw context.problem(
      ["url"],
      "A {field} may stand only after the host; for a whole URL, write url: {field: NAME}",
    );
  }
  return {
    values: names.map((field) => castTo("string", bindPerRow({ field }, ["url"], context))),
    join: (values) =>
      checkedUrl(values.reduce<string>((before, value, i) => {
        if (value === null) throw invalid(`The field ${quoted(names[i])} in the URL is NULL`);
        return before + escapeInUrl(value, before) + texts[i + 1];
      }, texts[0])),
  };
}

function checkedUrl(text: string): URL {
  const url = URL.parse(text);
  if (!url || !isHttp(url)) throw invalid("The URL must be a whole one that begins with http:// or https://");
  if (url.username || url.password) throw invalid("The URL must not hold credentials; give them under auth");
  const path = text.replace(/[\t\r\n]/g, "").trim().split(/[?#]/)[0];
  if (/[/\\](?:\.|%2e){1,2}(?:[/\\]|$)/i.test(path)) throw invalid("The URL's path must not hold . or ..");
  return url;
}

export function isHttp({ protocol }: URL): boolean {
  return protocol === "http:" || protocol === "https:";
}

/** The request at another address. Any header may be a credential, so another origin gets only those that cannot. */
export function redirected(request: HttpRequest, url: URL): HttpRequest {
  if (url.origin === request.url.origin) return { ...request, url };
  const harmless = [...request.headers].filter(([name]) => ["accept", "content-type", "user-agent"].includes(name));
  return { ...request, url, headers: new Headers(harmless) };
}

function invalid(message: string): SamovarError {
  return new SamovarError("invalid_value", message);
}
