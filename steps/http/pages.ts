import { hash } from "node:crypto";
import { type Batch, batchOf } from "../../engine/batch.ts";
import { columnOf, valueAt } from "../../engine/column.ts";
import type { Field, Value } from "../../engine/types.ts";
import { jsonDecoder } from "../parse/json_decoder.ts";
import { type Exchange, exchange, type HttpResponse, refusal, resolved } from "./exchange.ts";
import type { Paging, RestOptions } from "./options.ts";
import { addParameter, type HttpRequest, redirected } from "./request.ts";

const PARTS = {
  body: { type: "string", of: ({ text }: HttpResponse) => text },
  status: { type: "integer", of: ({ status }: HttpResponse) => status },
  time: { type: "integer", of: ({ ms }: HttpResponse) => ms },
  headers: { type: "string", of: ({ headers }: HttpResponse) => JSON.stringify(Object.fromEntries(headers)) },
} as const;

/** The fields of a response that is not read as JSON. */
export function rawFields({ response }: RestOptions): (Field & { of(response: HttpResponse): Value })[] {
  return Object.entries(response ?? { status: "status", body: "body" }).map(([part, name]) => ({
    name,
    ...PARTS[part as keyof typeof PARTS],
  }));
}

export interface Page {
  readonly rows: Batch;
  readonly bytes: number;
}

export type Pager = (first: HttpRequest, settings: Exchange) => AsyncGenerator<Page>;

/** Gives the rows of each page that a request leads to. Paging that never ends is a data error. */
export function pager(options: RestOptions, timeZone: string): Pager {
  const { fields, each, paging } = options, raw = rawFields(options);
  const decode = fields && jsonDecoder(fields, { each, timeZone });
  const decodePointer = paging && "path" in paging
    ? jsonDecoder([{ name: "next", type: "string", path: paging.path }], { timeZone })
    : undefined;

  function decoded(decoder: NonNullable<typeof decode>, request: HttpRequest, text: string): Batch {
    const { rows, rejected } = decoder(columnOf("string", [text]));
    if (rejected.length > 0) throw refusal(request, `got an answer that cannot be read: ${rejected[0][1]}`);
    return rows;
  }

  function rowsOf(request: HttpRequest, response: HttpResponse): Batch {
    const { text } = response;
    if (!decode) return batchOf(raw, [raw.map(({ of }) => of(response))]);
    return text === "" ? batchOf(fields!, []) : decoded(decode, request, text);
  }

  function pointerIn(request: HttpRequest, { text, headers }: HttpResponse): string | undefined {
    if (!decodePointer) return nextLink(headers.get("link") ?? "");
    const rows = decoded(decodePointer, request, text || "{}");
    const pointer = rows.length > 0 ? valueAt(rows.columns[0], 0) as string | null : null;
    return pointer && pointer !== "false" ? pointer : undefined;
  }

  return async function* (first, settings): AsyncGenerator<Page> {
    const seen = new Set<string>();
    let position = paging && "start" in paging ? paging.start : 0;
    let request = paging && "start" in paging ? withParameter(first, paging, String(position)) : first;
    for (let pages = 1;; pages++) {
      const response = await exchange(pages > 1 ? keyedForPage(request, pages) : request, settings);
      const rows = rowsOf(request, response);
      let pointer: string | undefined;
      if (paging && "start" in paging) {
        if (rows.length === 0) return;
        position += paging.type === "page" ? 1 : rows.length;
        pointer = String(position);
      } else if (paging) pointer = pointerIn(request, response);
      if (paging && pointer !== undefined) {
        // A server that ignores the page's number gives the same page again.
        const mark = hash("sha256", "start" in paging ? response.text : pointer);
        if (seen.has(mark)) {
          throw refusal(first, `goes round in a loop: page ${pages} repeats an earlier one; check paging`);
        }
        seen.add(mark);
        // Numbered pages end with an empty one, which is not counted.
        if (pages >= paging.maxPages + Number("start" in paging)) {
          throw refusal(first, `has more than ${paging.maxPages} pages; raise paging.maxPages`);
        }
        request = "parameter" in paging
          ? withParameter(first, paging, pointer)
          : redirected(first, resolved(first, pointer, response.url));
      }
      yield { rows, bytes: response.bytes };
      if (pointer === undefined) return;
    }
  };
}

function withParameter(
  request: HttpRequest,
  { parameter }: Extract<Paging, { parameter: string }>,
  value: string,
): HttpRequest {
  const url = new URL(request.url);
  if (url.searchParams.has(parameter)) url.searchParams.set(parameter, value);
  else addParameter(url, parameter, value);
  return { ...request, url };
}

/** With the first page's key, a server would answer with the first page. */
function keyedForPage(request: HttpRequest, page: number): HttpRequest {
  const headers = new Headers(request.headers), key = headers.get("idempotency-key");
  if (key) headers.set("idempotency-key", `${key}-${page}`);
  return { ...request, headers };
}

function nextLink(header: string): string | undefined {
  for (const [, target, parameters] of header.matchAll(/<([^<>]*)>((?:"[^"]*"|[^<"])*)/g)) {
    const [, inQuotes, bare] = /;\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]+))/i.exec(parameters) ?? [];
    if ((inQuotes ?? bare)?.toLowerCase().split(/\s+/).includes("next")) return target;
  }
  return undefined;
}
