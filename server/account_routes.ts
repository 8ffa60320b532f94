import * as z from "zod";
import { duration } from "../engine/duration.ts";
import { SamovarError } from "../engine/errors.ts";
import type { Caller } from "../services/api.ts";
import { isAdmin } from "../services/tables.ts";
import type { NewTokenResponse, RoleJson, TokenJson } from "../wire/accounts.ts";
import { requireAccess } from "./access.ts";
import { addressOf } from "./authentication.ts";
import { exactly } from "./requests.ts";
import { instant, userJson } from "./responses.ts";
import { type Route, route } from "./route.ts";

const names = z.array(z.string());
const roleJson: z.ZodType<RoleJson> = z.object({ name: z.string(), users: names });
const tokenJson = z.object({
  id: z.string(),
  name: z.string(),
  user: z.string(),
  read: names.optional(),
  ingest: names.optional(),
  createdAt: instant,
  expiresAt: instant.optional(),
}) satisfies z.ZodType<TokenJson>;

const userRoutes: Route[] = [
  route({
    method: "GET",
    path: "/api/users",
    summary: "List the users",
    access: "admin",
    response: z.object({ users: z.array(userJson) }),
    handle: ({ context }) => ({ users: context.accounts.users.list() }),
  }),
  route({
    method: "POST",
    path: "/api/users",
    summary: "Add a user",
    access: "admin",
    request: exactly({ name: z.string(), password: z.string(), roles: names.optional() }),
    response: userJson,
    statuses: [201],
    handle: ({ context, body }) => context.accounts.users.add(body),
  }),
  route({
    method: "DELETE",
    path: "/api/users/:name",
    summary: "Remove a user, with their sessions, tokens and open connections",
    access: "admin",
    handle: ({ context, params }) => context.accounts.users.remove(params.name),
  }),
  route({
    method: "PUT",
    path: "/api/users/:name/password",
    summary: "Set a user's password, and end their sessions",
    access: "admin",
    request: exactly({ password: z.string() }),
    handle: ({ context, params, body }) => context.accounts.users.setPassword(params.name, body.password),
  }),
  route({
    method: "PUT",
    path: "/api/session/password",
    summary: "Change the caller's own password, and end their sessions",
    access: "user",
    request: exactly({ current: z.string(), password: z.string() }),
    async handle({ c, context, caller, body }) {
      await context.signIns.byPassword(caller.name, body.current, addressOf(c.env.incoming, context));
      await context.accounts.users.setPassword(caller.name, body.password);
    },
  }),
];

const roleRoutes: Route[] = [
  route({
    method: "GET",
    path: "/api/roles",
    summary: "List the roles, and who has each",
    access: "admin",
    response: z.object({ roles: z.array(roleJson) }),
    handle: ({ context }) => ({ roles: context.accounts.users.roles() }),
  }),
  route({
    method: "PUT",
    path: "/api/users/:name/roles/:role",
    summary: "Give a user a role",
    access: "admin",
    response: userJson,
    handle: ({ context, params }) => context.accounts.users.grant(params.name, params.role),
  }),
  route({
    method: "DELETE",
    path: "/api/users/:name/roles/:role",
    summary: "Take a role from a user, and end their open connections",
    access: "admin",
    response: userJson,
    handle: ({ context, params }) => context.accounts.users.revoke(params.name, params.role),
  }),
  route({
    method: "DELETE",
    path: "/api/roles/:role",
    summary: "Take a role from everyone",
    access: "admin",
    handle: ({ context, params }) => context.accounts.users.removeRole(params.role),
  }),
];

const tokenRoutes: Route[] = [
  route({
    method: "GET",
    path: "/api/tokens",
    summary: "List the caller's API tokens, or for admin, everyone's",
    access: "user",
    response: z.object({ tokens: z.array(tokenJson) }),
    handle: ({ context, caller }) => ({ tokens: context.accounts.tokens.list(ownerFor(caller)) }),
  }),
  route({
    method: "POST",
    path: "/api/tokens",
    summary: "Create an API token; only admin may create one for another user",
    access: "user",
    request: exactly({
      name: z.string(),
      user: z.string().optional(),
      read: names.optional(),
      ingest: names.optional(),
      expiresIn: duration.optional(),
    }),
    response: tokenJson.extend({ token: z.string() }) satisfies z.ZodType<NewTokenResponse>,
    statuses: [201],
    handle({ context, identity, caller, body }) {
      const { user = caller.name } = body;
      if (user !== caller.name) requireAccess("admin", caller);
      // Else a stolen token could outlive its revocation.
      if (identity.isApiToken) throw new SamovarError("forbidden", "A token cannot create tokens; use a password");
      return context.accounts.tokens.create({ ...body, user });
    },
  }),
  route({
    method: "DELETE",
    path: "/api/tokens/:id",
    summary: "Revoke an API token, and end its open connections",
    access: "user",
    handle: ({ context, params, caller }) => context.accounts.tokens.revoke(params.id, ownerFor(caller)),
  }),
];

export const accountRoutes: Route[] = [...userRoutes, ...roleRoutes, ...tokenRoutes];

/** Whose tokens the caller manages. For an admin, not just one user's. */
function ownerFor(caller: Caller): string | undefined {
  return isAdmin(caller) ? undefined : caller.name;
}
