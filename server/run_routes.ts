import { Hono } from "hono";
import { SamovarError } from "../engine/errors.ts";
import type { Runs } from "../services/api.ts";
import { RUN_ACTIONS } from "../wire/runs.ts";
import type { HonoEnvironment } from "./context.ts";
import { readRequest, startRunRequest } from "./requests.ts";

/** The routes below `/api/runs`. */
export function runRoutes(runs: Runs): Hono<HonoEnvironment> {
  const app = new Hono<HonoEnvironment>();
  app.get("/", (c) => c.json(runs.list(c.var.identity.caller)));
  app.post("/", async (c) => {
    const run = await runs.start(await readRequest(startRunRequest, c.env.incoming), c.var.identity.caller);
    return c.json(run, run.endedAt ? 200 : 202);
  });
  app.get("/:id", (c) => c.json(runs.describe(c.req.param("id"), c.var.identity.caller)));
  app.get("/:id/log", async (c) => {
    const after = c.req.query("after") ?? "0";
    if (!/^\d{1,15}$/.test(after)) throw new SamovarError("invalid_request", '"after" is a number of lines');
    return c.json(await runs.log(c.req.param("id"), Number(after), c.var.identity.caller));
  });
  for (const action of RUN_ACTIONS) {
    app.post(
      `/:id/${action}`,
      async (c) => c.json(await runs.control(c.req.param("id"), action, c.var.identity.caller)),
    );
  }
  return app;
}
