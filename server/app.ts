import { type Context, Hono } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { quoted, SamovarError } from "../engine/errors.ts";
import { requireAccess } from "./access.ts";
import type { Identity } from "./accounts/identity.ts";
import { identify } from "./authentication.ts";
import { consolePage, wantsPage } from "./console_files.ts";
import type { HonoEnvironment, ServerContext } from "./context.ts";
import { failureOf } from "./errors.ts";
import { LIMITS } from "./limits.ts";
import { readRequest, validate } from "./requests.ts";
import { type Route, statusesOf } from "./route.ts";

export function createApp(context: ServerContext, routes: readonly Route[]): Hono<HonoEnvironment> {
  const app = new Hono<HonoEnvironment>();
  for (const route of routes) app.on(route.method, route.path, (c) => answer(route, c, context));
  app.notFound(async (c) => {
    if (wantsPage(c)) return await consolePage(c, 404);
    await requireIdentity(c, context);
    throw new SamovarError("not_found", `There is no route ${c.req.method} ${quoted(c.req.path)}`);
  });
  app.onError((error, c) => {
    // A client that leaves in the middle of its request is no fault of ours.
    if (!c.env.incoming.complete && c.env.incoming.destroyed) return c.body(null, 400);
    const { status, body } = failureOf(error, context.log);
    // A challenge would make the browser lay its own dialog over the console's form.
    if (status === 401 && !c.req.header("x-requested-with")) {
      c.header("www-authenticate", 'Basic realm="Samovar", charset="UTF-8"');
    }
    if (status === 503 || status === 429) c.header("retry-after", String(LIMITS.retryAfterSeconds));
    return c.json(body, status);
  });
  return app;
}

async function answer(route: Route, c: Context<HonoEnvironment>, context: ServerContext): Promise<Response> {
  const { incoming, outgoing } = c.env;
  let identity: Identity | undefined;
  if (route.access !== "public") {
    identity = await requireIdentity(c, context);
    requireAccess(route.access, identity.caller);
  }
  // A result may stream for longer than its reader keeps the right to it.
  if (route.access === "reader" && !outgoing.destroyed) {
    outgoing.once("close", context.accounts.watch(identity!, () => outgoing.destroy()));
  }
  const query = route.query && validate(route.query, c.req.query());
  const body = route.request && await readRequest(route.request, incoming);
  // So may a slow request arrive.
  if (identity && route.request) context.accounts.requireCurrent(identity);
  const params = c.req.param();
  const result = await route.handle({
    c,
    context,
    identity: identity!,
    caller: identity?.caller!,
    params,
    query,
    body,
  });
  if (result instanceof Response) return result;
  return result === undefined ? c.body(null, 204) : c.json(result, statusesOf(route)[0] as ContentfulStatusCode);
}

async function requireIdentity(c: Context<HonoEnvironment>, context: ServerContext): Promise<Identity> {
  const identity = await identify(c.env.incoming, context);
  if (!identity) throw new SamovarError("unauthenticated", "Sign in, or send Basic credentials or a Bearer token");
  return identity;
}
