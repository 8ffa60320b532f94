import type { Context } from "hono";
import type * as z from "zod";
import type { Caller } from "../services/api.ts";
import type { Access } from "./access.ts";
import type { Identity } from "./accounts/identity.ts";
import type { HonoEnvironment, ServerContext } from "./context.ts";

/** What a handler is given, once the caller has passed the route's rule and the request its schemas. */
export interface Call<Body = unknown, Query = unknown> {
  readonly c: Context<HonoEnvironment>;
  readonly context: ServerContext;
  /** A public route has none. */
  readonly identity: Identity;
  readonly caller: Caller;
  /** The `:name` parts of the path. */
  readonly params: Readonly<Record<string, string>>;
  readonly body: Body;
  readonly query: Query;
}

/** A route is declared once. The app, its access checks and the OpenAPI document all come from this. */
export interface Route<Body = unknown, Query = unknown, Answer = unknown> {
  readonly method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** With `:name` for a part that varies. */
  readonly path: string;
  readonly summary: string;
  readonly access: Access;
  /** A JSON body. */
  readonly request?: z.ZodType<Body>;
  /** The media types of a body that the handler reads by itself. */
  readonly consumes?: readonly string[];
  /** An object, of the query string's texts. */
  readonly query?: z.ZodType<Query>;
  /** A JSON answer. */
  readonly response?: z.ZodType<Answer>;
  /** The media types of answers that are not JSON. */
  readonly produces?: readonly string[];
  /** Of success; the first is that of a returned value. Default: 200, or 204 with no `response` or `produces`. */
  readonly statuses?: readonly (101 | 200 | 201 | 202 | 204)[];
  /** Leaves it out of the OpenAPI document, as a page's own files are. */
  readonly unlisted?: boolean;
  /** Returns the value of `response`, nothing, or a whole `Response`. */
  handle(call: Call<Body, Query>): NoInfer<Answer> | Response | Promise<NoInfer<Answer> | Response>;
}

/** Gives the handler the types of the schemas. */
export function route<Body, Query, Answer = void>(declaration: Route<Body, Query, Answer>): Route {
  return declaration;
}

export function statusesOf({ statuses, response, produces }: Route): NonNullable<Route["statuses"]> {
  return statuses ?? [response || produces ? 200 : 204];
}
