import * as z from "zod";
import { accountRoutes } from "./account_routes.ts";
import { consoleRoutes } from "./console_files.ts";
import { withOpenApi } from "./openapi.ts";
import { type Route, route } from "./route.ts";
import { serviceRoutes } from "./service_routes.ts";
import { sessionRoutes } from "./session_routes.ts";

const health = route({
  method: "GET",
  path: "/healthz",
  summary: "Tell that the server is serving",
  access: "public",
  response: z.object({ status: z.string() }),
  handle: () => ({ status: "ok" }),
});

/** Every route that the server has. */
export function allRoutes(): Route[] {
  return withOpenApi([
    health,
    ...consoleRoutes(),
    ...sessionRoutes,
    ...serviceRoutes,
    ...accountRoutes,
  ]);
}
