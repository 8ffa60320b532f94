import { Buffer } from "node:buffer";
import type { IncomingMessage } from "node:http";
import { parse as parseCookies } from "hono/utils/cookie";
import { SamovarError } from "../engine/errors.ts";
import type { Identity, ServerContext } from "./context.ts";

/** Browsers share cookies between the ports of a host, so each server needs a name of its own. */
export function cookieName(request: IncomingMessage): string {
  return `samovar_${request.socket.localPort}`;
}

/** Who sent the request: nobody if it has no credentials, or only a stale cookie. Throws for wrong ones. */
export async function identify(request: IncomingMessage, context: ServerContext): Promise<Identity | undefined> {
  const { authorization, cookie = "" } = request.headers;
  if (!authorization) {
    const token = parseCookies(cookie)[cookieName(request)];
    if (!token) return undefined;
    requireSameOrigin(request);
    const caller = context.accounts.checkSession(token, context.clock.now());
    return caller && { caller, token };
  }
  const [scheme, credentials = ""] = authorization.split(/ +/);
  if (scheme.toLowerCase() === "bearer") return identifyByToken(credentials, context);
  if (scheme.toLowerCase() !== "basic") {
    throw new SamovarError("unauthenticated", "The Authorization header must be Basic or Bearer");
  }
  // A browser remembers Basic credentials, and attaches them unasked just as it does a cookie.
  requireSameOrigin(request);
  const [name, ...password] = Buffer.from(credentials, "base64").toString().split(":");
  return await identifyByPassword(name, password.join(":"), context);
}

export function identifyByToken(token: string, { accounts, clock }: ServerContext): Identity {
  const caller = accounts.checkSession(token, clock.now());
  if (!caller) throw new SamovarError("unauthenticated", "The token is wrong or its session has ended; sign in again");
  return { caller, token };
}

export async function identifyByPassword(name: string, password: string, context: ServerContext): Promise<Identity> {
  const caller = await context.accounts.checkPassword(name, password);
  if (!caller) throw new SamovarError("unauthenticated", "Wrong user name or password");
  return { caller };
}

/** Refuses what a browser sends on behalf of another site's page. Other clients send neither header. */
export function requireSameOrigin({ headers }: IncomingMessage): void {
  const { origin, host, "sec-fetch-site": site } = headers;
  const isForeign = origin === undefined
    ? site === "cross-site" || site === "same-site"
    : URL.parse(origin)?.host !== (host?.toLowerCase() ?? "");
  if (isForeign) {
    throw new SamovarError("forbidden", "The request's Origin is not this server; another site needs a Bearer token");
  }
}
