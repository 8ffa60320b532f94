import * as z from "zod";
import { RUN_ACTIONS } from "../wire/runs.ts";
import { startRunRequest } from "./requests.ts";
import { type Route, route } from "./route.ts";

const run = z.object({
  id: z.string(),
  kind: z.enum(["job", "transformation", "stream"]),
  name: z.string(),
  file: z.string(),
  user: z.string(),
  status: z.enum(["running", "paused", "end", "error", "stop"]),
  parent: z.string().optional(),
  startedAt: z.string(),
  endedAt: z.string().optional(),
  error: z.object({ step: z.string().optional(), message: z.string() }).optional(),
});

const step = z.object({
  name: z.string(),
  type: z.string(),
  input: z.int(),
  output: z.int(),
  read: z.int(),
  written: z.int(),
  rejected: z.int(),
  errors: z.int(),
  ms: z.number(),
});

const runDetail = run.extend({ steps: z.array(step), children: z.array(run), childCount: z.int() });

const schedule = z.object({
  name: z.string(),
  file: z.string(),
  schedule: z.string(),
  timeZone: z.string(),
  next: z.string().optional(),
});

export const runRoutes: Route[] = [
  route({
    method: "GET",
    path: "/api/runs",
    summary: "List recent runs, and the schedules",
    access: "operations",
    response: z.object({ runs: z.array(run), schedules: z.array(schedule) }),
    handle: ({ context, caller }) => context.services.runs.list(caller),
  }),
  route({
    method: "POST",
    path: "/api/runs",
    summary: "Start a job, a transformation or a stopped stream",
    access: "admin",
    request: startRunRequest,
    response: runDetail,
    statuses: [200, 202],
    async handle({ c, context, body, caller }) {
      const started = await context.services.runs.start(body, caller);
      return started.endedAt ? started : c.json(started, 202);
    },
  }),
  route({
    method: "GET",
    path: "/api/runs/:id",
    summary: "Describe a run, with its steps and children",
    access: "operations",
    response: runDetail,
    handle: ({ context, params, caller }) => context.services.runs.describe(params.id, caller),
  }),
  route({
    method: "GET",
    path: "/api/runs/:id/log",
    summary: "Read a run's log, waiting a little for new lines",
    access: "operations",
    query: z.object({ after: z.string().regex(/^\d{1,15}$/, "must be a number of lines").optional() }),
    response: z.object({
      lines: z.array(z.object({ at: z.string(), level: z.string(), message: z.string() })),
      dropped: z.int(),
      next: z.int(),
      ended: z.boolean(),
    }),
    handle: ({ context, params, query, caller }) =>
      context.services.runs.log(params.id, Number(query.after ?? 0), caller),
  }),
  ...RUN_ACTIONS.map((action) =>
    route({
      method: "POST",
      path: `/api/runs/:id/${action}`,
      summary: `Ask a run to ${action}`,
      access: "admin",
      response: runDetail,
      handle: ({ context, params, caller }) => context.services.runs.control(params.id, action, caller),
    })
  ),
];
