import * as z from "zod";
import { accountRoutes } from "./account_routes.ts";
import { consoleRoutes } from "./console_files.ts";
import { dashboardRoutes } from "./dashboard_routes.ts";
import { fileRoutes } from "./file_routes.ts";
import { kettleRoutes } from "./kettle/routes.ts";
import { metricsRoute } from "./metrics.ts";
import { withOpenApi } from "./openapi.ts";
import { overviewRoute } from "./overview_route.ts";
import { type Route, route } from "./route.ts";
import { runRoutes } from "./run_routes.ts";
import { sampleRoutes } from "./sample_routes.ts";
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

const schema = route({
  method: "GET",
  path: "/api/schema.json",
  summary: "Give the JSON Schema of a project's YAML files",
  access: "signed-in",
  response: z.looseObject({}),
  handle: async () => (await import("../services/project/json_schema.ts")).projectSchema(),
});

/** Every route that the server has. */
export function allRoutes(): Route[] {
  return withOpenApi([
    health,
    ...consoleRoutes(),
    ...sessionRoutes,
    ...serviceRoutes,
    ...runRoutes,
    ...fileRoutes,
    ...sampleRoutes,
    ...dashboardRoutes,
    ...kettleRoutes(),
    overviewRoute,
    metricsRoute,
    schema,
    ...accountRoutes,
  ]);
}
