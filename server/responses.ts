import * as z from "zod";
import { LOG_LEVELS } from "../engine/log.ts";
import type {
  ErrorResponse,
  ReplayResponse,
  ServicesResponse,
  SignInResponse,
  SqlResponse,
  UserJson,
} from "../wire/http.ts";
import type { TestReport } from "../wire/test_report.ts";
import { TYPE_NAMES } from "../wire/values.ts";

export const instant = z.iso.datetime();
export const cell = z.union([z.string(), z.number(), z.boolean(), z.null()]);

const columns = z.array(z.object({ name: z.string(), type: z.enum(TYPE_NAMES) }));
const error = z.object({ code: z.string(), message: z.string(), line: z.int().optional(), column: z.int().optional() });
const result = {
  columns,
  rows: z.array(z.array(cell)),
  stats: z.object({ cache: z.enum(["hit", "miss", "off"]), sourceRows: z.int(), ms: z.number() }),
};

export const errorResponse: z.ZodType<ErrorResponse> = z.object({ error });

export const sqlResponse: z.ZodType<SqlResponse> = z.object(result);

export const serviceStatus = z.enum(["ready", "starting", "running", "paused", "degraded", "stopped", "failed"]);

export const servicesResponse: z.ZodType<ServicesResponse> = z.object({
  services: z.array(z.object({
    name: z.string(),
    kind: z.enum(["regular", "streaming"]),
    status: serviceStatus,
    reason: z.string().optional(),
    columns,
    parameters: z.array(z.string()).optional(),
  })),
});

export const replayResponse: z.ZodType<ReplayResponse> = z.object({ replayed: z.int(), left: z.int() });

export const userJson: z.ZodType<UserJson> = z.object({ name: z.string(), roles: z.array(z.string()) });

export const signInResponse: z.ZodType<SignInResponse> = z.object({
  user: userJson,
  token: z.string(),
  expiresAt: instant,
});

const logLines = z.array(z.object({ at: instant, level: z.enum(LOG_LEVELS), message: z.string() }));
const timings = z.array(z.object({
  service: z.string().optional(),
  name: z.string(),
  type: z.string(),
  rows: z.int(),
  startMs: z.number(),
  endMs: z.number(),
  busyMs: z.number(),
}));

export const testReport: z.ZodType<TestReport> = z.object({
  ...result,
  error: error.optional(),
  optimizations: z.array(z.object({
    kind: z.enum(["query-pushdown", "parameter-pushdown"]),
    service: z.string(),
    parameter: z.string(),
    step: z.string().optional(),
    before: z.string().nullable(),
    after: z.string().nullable(),
  })),
  generated: z.object({
    steps: z.array(
      z.object({ name: z.string(), type: z.string(), from: z.array(z.string()), description: z.string() }),
    ),
  }),
  logs: z.object({ service: logLines, generated: logLines }),
  timings: z.object({ service: timings, generated: timings }),
});
