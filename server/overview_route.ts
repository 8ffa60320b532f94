import * as z from "zod";
import type { OverviewResponse } from "../wire/overview.ts";
import { instant, serviceStatus } from "./responses.ts";
import { type Route, route } from "./route.ts";

const overviewResponse: z.ZodType<OverviewResponse> = z.object({
  services: z.array(z.object({
    name: z.string(),
    kind: z.string(),
    status: serviceStatus,
    reason: z.string().optional(),
    rates: z.array(z.number().nullable()),
    rejected: z.int().optional(),
    lastError: z.object({ reason: z.string(), at: instant }).optional(),
  })),
  problems: z.array(
    z.object({
      message: z.string(),
      file: z.string().optional(),
      line: z.int().optional(),
      column: z.int().optional(),
    }),
  ),
});

export const overviewRoute: Route = route({
  method: "GET",
  path: "/api/overview",
  summary: "Give each service's status and recent rate, and to operators the errors in the project's files",
  access: "reader",
  response: overviewResponse,
  handle: ({ context, caller }) => context.services.overview(caller),
});
