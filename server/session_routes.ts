import { deleteCookie, setCookie } from "hono/cookie";
import type { SignInRequest, SignInResponse, UserJson } from "../wire/http.ts";
import type { Identity } from "./accounts/identity.ts";
import { addressOf, cookieName, requireKnownOrigin } from "./authentication.ts";
import { LIMITS } from "./limits.ts";
import { signInRequest } from "./requests.ts";
import { signInResponse, userJson } from "./responses.ts";
import { type Call, type Route, route } from "./route.ts";

export const sessionRoutes: Route[] = [
  route({
    method: "POST",
    path: "/api/session",
    summary: "Sign in, for a cookie and a token that last a week",
    access: "public",
    request: signInRequest,
    response: signInResponse,
    handle: signIn,
  }),
  route({
    method: "GET",
    path: "/api/session",
    summary: "Tell who the caller is",
    access: "signed-in",
    response: userJson,
    handle: ({ identity }) => userOf(identity),
  }),
  route({
    method: "DELETE",
    path: "/api/session",
    summary: "Sign out",
    access: "signed-in",
    handle({ c, context, identity: { token } }) {
      if (token) context.accounts.endSession(token);
      deleteCookie(c, cookieName(c.env.incoming));
    },
  }),
];

async function signIn({ c, context, body }: Call<SignInRequest>): Promise<SignInResponse> {
  const { incoming } = c.env, { signIns, accounts } = context;
  requireKnownOrigin(incoming, context.corsOrigins);
  const identity = "link" in body
    ? signIns.byLink(body.link)
    : await signIns.byPassword(body.username, body.password, addressOf(incoming, context));
  const { token, expiresAt } = accounts.startSession(identity);
  setCookie(c, cookieName(incoming), token, {
    httpOnly: true,
    sameSite: "Strict",
    // A proxy that adds TLS may not have been declared, and then only the page's origin tells of it.
    secure: Boolean(context.tls || context.behindTlsProxy || c.req.header("origin")?.startsWith("https:")),
    maxAge: LIMITS.sessionMs / 1000,
  });
  return { user: userOf(identity), token, expiresAt: new Date(expiresAt).toISOString() };
}

function userOf({ caller: { name, roles } }: Identity): UserJson {
  return { name, roles };
}
