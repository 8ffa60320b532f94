import type { IncomingMessage, ServerResponse } from "node:http";

const PREFLIGHT_SECONDS = 600;

/**
 * Lets the pages of listed sites read answers, never with the console's cookie. True if the request was a preflight,
 * and is answered. Hono's middleware would miss the results that stream past it.
 */
export function applyCors(request: IncomingMessage, response: ServerResponse, origins: readonly string[]): boolean {
  const { origin = "", "access-control-request-method": method, "access-control-request-headers": headers } =
    request.headers;
  if (origins.length > 0) response.setHeader("vary", "Origin");
  if (!origins.includes(origin)) return false;
  response.setHeader("access-control-allow-origin", origin);
  response.setHeader("access-control-expose-headers", "Retry-After");
  if (request.method !== "OPTIONS" || !method) return false;
  response.writeHead(204, {
    "access-control-allow-methods": "GET, POST, PUT, DELETE",
    "access-control-allow-headers": headers ?? "",
    "access-control-max-age": String(PREFLIGHT_SECONDS),
  }).end();
  return true;
}
