import { Buffer } from "node:buffer";
import type { IncomingMessage } from "node:http";
import { parse as parseCookies } from "hono/utils/cookie";
import { SamovarError } from "../engine/errors.ts";
import type { Identity } from "./accounts/identity.ts";
import type { ServerContext } from "./context.ts";

/** Browsers share cookies between the ports of a host, so each server needs a name of its own. */
export function cookieName(request: IncomingMessage): string {
  return `samovar_${request.socket.localPort}`;
}

/** Who sent the request: nobody if it has no credentials, or only a stale cookie. Throws for wrong ones. */
export async function identify(request: IncomingMessage, context: ServerContext): Promise<Identity | undefined> {
  const { authorization, cookie = "", origin = "" } = request.headers, { corsOrigins } = context;
  if (!authorization) {
    const token = parseCookies(cookie)[cookieName(request)];
    // A listed site brings credentials of its own. The console's cookie is not lent to it.
    if (!token || (corsOrigins?.includes(origin) && isForeign(request))) return undefined;
    requireKnownOrigin(request);
    return context.accounts.checkToken(token);
  }
  const [scheme, credentials = ""] = authorization.split(/ +/);
  if (scheme.toLowerCase() === "bearer") return identifyByToken(credentials, context);
  if (scheme.toLowerCase() !== "basic") {
    throw new SamovarError("unauthenticated", "The Authorization header must be Basic or Bearer");
  }
  // A browser remembers Basic credentials, and attaches them unasked just as it does a cookie.
  requireKnownOrigin(request, corsOrigins);
  const [name, ...password] = Buffer.from(credentials, "base64").toString().split(":");
  return await context.signIns.byPassword(name, password.join(":"), addressOf(request, context));
}

export function identifyByToken(token: string, { accounts }: ServerContext): Identity {
  const identity = accounts.checkToken(token);
  if (!identity) throw new SamovarError("unauthenticated", "The token is wrong, has expired or was revoked");
  return identity;
}

/** The client's address. A proxy adds it last; what stands before that is the client's own word. */
export function addressOf({ headers, socket }: IncomingMessage, { behindTlsProxy }: ServerContext): string {
  const forwarded = behindTlsProxy && headers["x-forwarded-for"]?.toString().split(",").at(-1)?.trim();
  return forwarded || (socket.remoteAddress ?? "");
}

/** Refuses what a browser sends on behalf of another site's page, unless that site is listed. */
export function requireKnownOrigin(request: IncomingMessage, listed: readonly string[] = []): void {
  if (isForeign(request) && !listed.includes(request.headers.origin ?? "")) {
    throw new SamovarError("forbidden", "The request's Origin is not this server; another site needs a Bearer token");
  }
}

/** Clients other than browsers send neither header. */
function isForeign({ headers: { origin, host, "sec-fetch-site": site } }: IncomingMessage): boolean {
  return origin === undefined
    ? site === "cross-site" || site === "same-site"
    : URL.parse(origin)?.host !== (host?.toLowerCase() ?? "");
}
