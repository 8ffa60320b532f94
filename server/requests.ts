import { Buffer } from "node:buffer";
import type { IncomingMessage } from "node:http";
import * as z from "zod";
import { didYouMean, quoted, SamovarError } from "../engine/errors.ts";
import { LOG_LEVELS } from "../engine/log.ts";
import type { SignInRequest, SqlRequest } from "../wire/http.ts";
import type { ClientFrame, WindowJson } from "../wire/live.ts";
import type { StartRunRequest } from "../wire/runs.ts";
import type { TestRequest } from "../wire/test_report.ts";
import type { ParametersJson } from "../wire/values.ts";
import { RequestTooLarge } from "./errors.ts";
import { LIMITS } from "./limits.ts";

function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Refuses unknown keys, suggesting the near one. */
export function exactly<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? `unknown key ${quoted(issue.keys[0])}${didYouMean(issue.keys[0], Object.keys(shape))}`
        : undefined,
  });
}

/** The services check a window's options. */
const window = z.custom<WindowJson>(isObject, 'expected an object such as {"mode": "time", "size": "10s"}').meta({
  type: "object",
  required: ["mode", "size"],
  properties: {
    mode: { enum: ["rows", "time", "event"] },
    ...Object.fromEntries(["size", "every", "limit", "emit"].map((name) => [name, { type: ["number", "string"] }])),
    timeZone: { type: "string" },
  },
});

const CELL = { type: ["string", "number", "boolean", "null"] };

// Not z.record, which would drop a parameter named __proto__ without a word.
const parameters = z.custom<ParametersJson>(
  (value) =>
    (isObject(value) || Array.isArray(value)) &&
    Object.values(value).every((cell) => cell === null || typeof cell !== "object"),
  "expected an object or a list of strings, numbers, booleans or nulls",
).meta({ anyOf: [{ type: "object", additionalProperties: CELL }, { type: "array", items: CELL }] });

const id = z.union([z.string().max(200), z.number()], "expected a number, or a string of at most 200 characters");

export const identified = z.object({ id });

const queryOptions = {
  parameters: parameters.optional(),
  window: window.optional(),
  maxRows: z.int().nonnegative().optional(),
};

export const sqlRequest: z.ZodType<SqlRequest> = exactly({ sql: z.string(), ...queryOptions });

export const testRequest: z.ZodType<TestRequest> = exactly({
  sql: z.string().optional(),
  ...queryOptions,
  logLevel: z.enum(LOG_LEVELS).optional(),
  preview: z.boolean().optional(),
});

export const startRunRequest = exactly({
  name: z.string().optional(),
  file: z.string().optional(),
  parameters: parameters.refine((values) => !Array.isArray(values), "expected an object").optional(),
  wait: z.boolean().optional(),
}).refine(
  ({ name, file }) => (name === undefined) !== (file === undefined),
  'send either "name" or "file"',
) as z.ZodType<StartRunRequest>;

export const signInRequest: z.ZodType<SignInRequest> = z.union(
  [exactly({ username: z.string(), password: z.string() }), exactly({ link: z.string() })],
  'expected {"username", "password"} or {"link"}',
);

export const clientFrame: z.ZodType<ClientFrame> = z.discriminatedUnion("type", [
  exactly({ type: z.literal("auth"), token: z.string() }),
  exactly({
    type: z.literal("subscribe"),
    id,
    sql: z.string(),
    window,
    parameters: parameters.optional(),
    after: z.string().optional(),
    backfill: z.int().min(0).max(LIMITS.backfillWindows).optional(),
  }),
  exactly({ type: z.literal("unsubscribe"), id }),
  exactly({ type: z.literal("ping") }),
]);

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** An integer too large for a double is kept as its digits, which is how the API writes one. */
export function parseJson(bytes: Uint8Array): unknown {
  try {
    return JSON.parse(
      utf8.decode(bytes),
      (_key, value, { source = "" }: { source?: string } = {}) =>
        /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? source : value,
    );
  } catch (cause) {
    // The parser's own message quotes the text, which may hold a password.
    throw new SamovarError("invalid_request", "The request is not JSON in UTF-8", { cause });
  }
}

export function validate<T>(schema: z.ZodType<T>, json: unknown): T {
  const result = schema.safeParse(json);
  if (result.success) return result.data;
  const { issues } = result.error;
  // A misspelt key is the cause of the missing one.
  const { path, message } = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0];
  throw new SamovarError(
    "invalid_request",
    `Invalid request${path.length ? ` at "${path.join(".")}"` : ""}: ${message}`,
  );
}

/** Hono's `bodyLimit` is no use here: it needs the adapter to replace the global `Request`. */
export async function readBody(incoming: IncomingMessage, limit: number): Promise<Uint8Array> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  // The connection must outlive a refusal, or the client would not hear of it.
  for await (const chunk of incoming.iterator({ destroyOnReturn: false })) {
    if ((bytes += chunk.length) > limit) throw new RequestTooLarge(limit);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export async function readRequest<T>(schema: z.ZodType<T>, incoming: IncomingMessage): Promise<T> {
  return validate(schema, parseJson(await readBody(incoming, LIMITS.requestBytes)));
}
