import { type Context, Hono } from "hono";
import { deleteCookie, setCookie } from "hono/cookie";
import { quoted, SamovarError } from "../engine/errors.ts";
import type { ServicesResponse, SignInResponse, UserJson } from "../wire/http.ts";
import type { SignInLinks } from "./accounts/sign_in_links.ts";
import { cookieName, identify, identifyByPassword, identifyByToken, requireSameOrigin } from "./authentication.ts";
import { consoleRoutes } from "./console_files.ts";
import type { HonoEnvironment, ServerContext } from "./context.ts";
import { failureOf } from "./errors.ts";
import { LIMITS } from "./limits.ts";
import { readBody, readRequest, signInRequest, testRequest } from "./requests.ts";
import { runRoutes } from "./run_routes.ts";
import { answerSql, hangUpOf } from "./sql_route.ts";

export function createApp(context: ServerContext, links: SignInLinks): Hono<HonoEnvironment> {
  const { services, accounts, log } = context;
  const app = new Hono<HonoEnvironment>();

  app.get("/healthz", (c) => c.json({ status: "ok" }));
  app.route("/", consoleRoutes());
  app.post("/api/session", (c) => signIn(c, context, links));

  // Every route from here on needs credentials, and so does an unknown one.
  app.use(async (c, next) => {
    const identity = await identify(c.env.incoming, context);
    if (!identity) throw new SamovarError("unauthenticated", "Sign in, or send Basic credentials or a Bearer token");
    c.set("identity", identity);
    await next();
  });

  app.get("/api/session", (c) => c.json(c.var.identity.caller satisfies UserJson));
  app.delete("/api/session", (c) => {
    const { token } = c.var.identity;
    if (token) accounts.endSession(token);
    deleteCookie(c, cookieName(c.env.incoming));
    return c.body(null, 204);
  });
  app.get(
    "/api/services",
    (c) => c.json({ services: services.list(c.var.identity.caller) } satisfies ServicesResponse),
  );
  app.delete("/api/services/:name/cache", (c) => {
    services.clearCache(c.req.param("name"), c.var.identity.caller);
    return c.body(null, 204);
  });
  app.post("/api/services/:name/test", async (c) => {
    const signal = hangUpOf(c.env.outgoing), request = await readRequest(testRequest, c.env.incoming);
    return c.json(await services.test(c.req.param("name"), request, c.var.identity.caller, signal));
  });
  app.post(
    "/api/services/:name/replay",
    async (c) => c.json(await services.replay(c.req.param("name"), c.var.identity.caller)),
  );
  app.post("/api/ingest/:name", async (c) => {
    const { incoming } = c.env, body = (): Promise<Uint8Array> => readBody(incoming, LIMITS.ingestBytes);
    const accepted = await services.ingest(
      c.req.param("name"),
      { headers: incoming.headers, body },
      c.var.identity.caller,
    );
    return c.json({ accepted });
  });
  app.route("/api/runs", runRoutes(services.runs));
  app.post("/api/sql", (c) => answerSql(c, context));
  app.get("/api/live", () => {
    throw new SamovarError("invalid_request", "/api/live is a WebSocket; connect with a WebSocket client");
  });
  app.all("*", ({ req }) => {
    throw new SamovarError("not_found", `There is no route ${req.method} ${quoted(req.path)}`);
  });

  app.onError((error, c) => {
    // A client that leaves in the middle of its request is no fault of ours.
    if (!c.env.incoming.complete && c.env.incoming.destroyed) return c.body(null, 400);
    const { status, body } = failureOf(error, log);
    // A challenge would make the browser lay its own dialog over the console's form.
    if (status === 401 && !c.req.header("x-requested-with")) {
      c.header("www-authenticate", 'Basic realm="Samovar", charset="UTF-8"');
    }
    if (status === 503) c.header("retry-after", String(LIMITS.retryAfterSeconds));
    return c.json(body, status);
  });
  return app;
}

async function signIn(c: Context<HonoEnvironment>, context: ServerContext, links: SignInLinks): Promise<Response> {
  requireSameOrigin(c.env.incoming);
  const request = await readRequest(signInRequest, c.env.incoming);
  const name = "link" in request
    ? links.redeem(request.link)
    : (await identifyByPassword(request.username, request.password, context)).caller.name;
  if (name === undefined) throw new SamovarError("unauthenticated", "This sign-in link has been used or has expired");

  const { token, expiresAt } = context.accounts.startSession(name, context.clock.now());
  setCookie(c, cookieName(c.env.incoming), token, {
    httpOnly: true,
    sameSite: "Strict",
    // Behind a proxy that adds TLS, only the page's origin tells of it.
    secure: c.req.header("origin")?.startsWith("https:"),
    maxAge: LIMITS.sessionMs / 1000,
  });
  const user = identifyByToken(token, context).caller;
  return c.json({ user, token, expiresAt: new Date(expiresAt).toISOString() } satisfies SignInResponse);
}
