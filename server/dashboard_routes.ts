import * as z from "zod";
import { Dashboards } from "../services/dashboards/dashboards.ts";
import { PANEL_TYPES } from "../wire/dashboards.ts";
import { exactly } from "./requests.ts";
import { type Call, type Route, route } from "./route.ts";

const text = z.string().optional(), number = z.number().optional();
const summary = z.object({ name: z.string(), title: z.string(), description: text, own: z.boolean() });
const source = z.object({ text: z.string(), revision: z.string() });
const dashboard = summary.extend({
  variables: z.array(
    z.object({
      name: z.string(),
      label: z.string(),
      default: text,
      options: z.array(z.string()).optional(),
      sql: text,
    }),
  ),
  panels: z.array(z.object({
    title: z.string(),
    type: z.enum(PANEL_TYPES),
    sql: z.string(),
    variables: z.array(z.string()),
    window: z.object({ mode: z.string(), size: z.union([z.string(), z.number()]) }).meta({ additionalProperties: true })
      .optional(),
    refreshMs: number,
    points: z.int(),
    width: z.int(),
    height: z.int(),
    unit: text,
    decimals: number,
    min: number,
    max: number,
  })),
  reads: z.array(z.string()),
  file: text,
});

function dashboardsOf({ context, caller }: Call): Dashboards {
  return new Dashboards(context.services.dashboards, context.accounts.dashboards, caller);
}

export const dashboardRoutes: Route[] = [
  route({
    method: "GET",
    path: "/api/dashboards",
    summary: "List the dashboards that the caller may see",
    access: "reader",
    response: z.object({ dashboards: z.array(summary) }),
    handle: (call) => ({ dashboards: dashboardsOf(call).list() }),
  }),
  route({
    method: "GET",
    path: "/api/dashboards/:name",
    summary: "Give a dashboard's variables and panels",
    access: "reader",
    response: dashboard,
    handle: (call) => dashboardsOf(call).get(call.params.name),
  }),
  route({
    method: "GET",
    path: "/api/dashboards/:name/source",
    summary: "Give a dashboard's YAML",
    access: "user",
    response: source,
    handle: (call) => dashboardsOf(call).source(call.params.name),
  }),
  route({
    method: "PUT",
    path: "/api/dashboards/:name",
    summary: "Save a dashboard of the caller's own",
    access: "user",
    request: exactly({ text: z.string(), revision: z.string().nullable() }),
    response: source,
    handle: (call) => dashboardsOf(call).save(call.params.name, call.body),
  }),
  route({
    method: "DELETE",
    path: "/api/dashboards/:name",
    summary: "Delete a dashboard of the caller's own",
    access: "user",
    handle: (call) => dashboardsOf(call).remove(call.params.name),
  }),
  route({
    method: "POST",
    path: "/api/dashboard/check",
    summary: "Check a dashboard's YAML without saving it",
    access: "user",
    request: exactly({ text: z.string() }),
    response: z.object({
      problems: z.array(z.object({ code: z.string(), message: z.string(), line: number, column: number })),
      dashboard: dashboard.optional(),
    }),
    handle: (call) => dashboardsOf(call).check(call.body.text),
  }),
];
