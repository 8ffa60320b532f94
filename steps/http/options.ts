import * as z from "zod";
import { duration } from "../../engine/duration.ts";
import { fieldDeclarations, jsonPathText } from "../../engine/field_declaration.ts";
import { namedValues } from "../../engine/options.ts";
import { passwordOption } from "../../engine/password.ts";
import { encodingOption } from "../files/file.ts";
import { perRowOption } from "../../sql/per_row.ts";

const parameter = z.string().min(1);
const maxPages = z.int().min(1).default(1000).describe("More pages than this are an error.");

const paging = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("link"), maxPages }),
  z.strictObject({ type: z.literal("next"), path: jsonPathText, maxPages }),
  z.strictObject({ type: z.literal("cursor"), path: jsonPathText, parameter: parameter.default("cursor"), maxPages }),
  z.strictObject({
    type: z.literal("page"),
    parameter: parameter.default("page"),
    start: z.int().default(1),
    maxPages,
  }),
  z.strictObject({
    type: z.literal("offset"),
    parameter: parameter.default("offset"),
    start: z.int().default(0),
    maxPages,
  }),
]);
export type Paging = z.output<typeof paging>;

export const restOptions = z.strictObject({
  method: z.enum(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]).default("GET").describe("The HTTP method."),
  url: perRowOption.describe(
    "Text, in which `{NAME}` is that input field, percent-encoded; or a whole URL from `{field: NAME}` or `{expression: SQL}`.",
  ),
  query: namedValues(perRowOption).optional().describe(
    "Query parameters, each fixed text, `{field: NAME}` or `{expression: SQL}`. A NULL one is left out.",
  ),
  headers: namedValues(perRowOption).optional().describe("Headers, given likewise."),
  body: perRowOption.optional().describe(
    "The body, given likewise. For POST, PUT and PATCH, by default the row as a JSON object.",
  ),
  auth: z.union([
    z.strictObject({ user: z.string().regex(/^[^:]*$/, "A user name cannot hold a colon"), password: passwordOption }),
    z.strictObject({ token: z.string().trim().min(1) }),
  ], "expected {user, password} or {token}").optional().describe(
    "`{user, password}` for Basic credentials, or `{token}` for a Bearer token.",
  ),
  fields: fieldDeclarations.optional().describe(
    "The fields to read from a JSON response, each a type or {type, format, path}. By default, `status` and `body`.",
  ),
  response: z.strictObject({ body: parameter, status: parameter, time: parameter, headers: parameter }).partial()
    .optional()
    .describe(
      "In place of `fields`: the names of the fields to add for its `body`, its `status`, the `time` that it took in " +
        "milliseconds, and its `headers` as JSON.",
    ),
  anyStatus: z.boolean().default(false).describe("Takes an answer with a 4xx or 5xx status like any other."),
  whenDown: z.enum(["fail", "reject"]).default("fail").describe(
    "Whether a server that stays down fails the step, or rejects the row.",
  ),
  encoding: encodingOption.describe("That of a response which names none."),
  each: jsonPathText.optional().describe("The path of the response's array whose items are the rows."),
  paging: paging.optional().describe(
    "How to get further pages: `{type: link}`, `{type: next, path}`, `{type: cursor, path, parameter}`, or " +
      "`{type: page or offset, parameter, start}`. Each takes `maxPages`, by default 1000.",
  ),
  timeout: duration.refine((ms) => ms > 0, "The timeout must be above zero").prefault("30s").describe(
    "How long one attempt may take, its whole response included.",
  ),
  retries: z.int().min(0).max(20).default(3).describe(
    "How many more attempts follow a network error, 408, 429 or 5xx.",
  ),
  readOnly: z.boolean().default(false).describe(
    "The request changes nothing whatever its method, as with a search by POST.",
  ),
  concurrent: z.int().min(1).max(64).default(4).describe("How many rows' requests may be under way at once."),
  maxBytes: z.int().min(1).max(500_000_000).default(50_000_000).describe(
    "The most bytes in a response, or in all the pages for one input row.",
  ),
});
export type RestOptions = z.output<typeof restOptions>;
