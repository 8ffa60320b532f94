import { STATUS_CODES } from "node:http";
import * as z from "zod";
import { RULES } from "./access.ts";
import { errorResponse } from "./responses.ts";
import { type Route, route, statusesOf } from "./route.ts";

type Json = Record<string, unknown>;

const JSON_TYPE = "application/json";
const PARAMETER = /:(\w+)/g;

/** The routes, and one more that describes them all. */
export function withOpenApi(routes: readonly Route[]): Route[] {
  let document: Json | undefined;
  const all: Route[] = [
    ...routes,
    route({
      method: "GET",
      path: "/api/openapi.json",
      summary: "Describe this API, in OpenAPI 3.1",
      access: "signed-in",
      response: z.looseObject({}),
      handle: (): Json => document ??= openApiOf(all),
    }),
  ];
  return all;
}

function openApiOf(routes: readonly Route[]): Json {
  const paths: Record<string, Json> = {};
  for (const route of routes.filter(({ unlisted }) => !unlisted)) {
    (paths[route.path.replace(PARAMETER, "{$1}")] ??= {})[route.method.toLowerCase()] = operationOf(route);
  }
  return {
    openapi: "3.1.0",
    info: { title: "Samovar", version: "1" },
    // Relative to this document, so that it holds behind a proxy.
    servers: [{ url: ".." }],
    security: [{ password: [] }, { token: [] }],
    paths,
    components: {
      securitySchemes: { password: { type: "http", scheme: "basic" }, token: { type: "http", scheme: "bearer" } },
      responses: { error: { description: "The request failed", content: contentOf(errorResponse, [], "output") } },
    },
  };
}

function operationOf(route: Route): Json {
  const { method, path, summary, access, request, consumes, response, produces } = route;
  const body = contentOf(request, consumes, "input"), content = contentOf(response, produces, "output");
  const successes = statusesOf(route).map((status) => [status, { description: STATUS_CODES[status], content }]);
  return {
    operationId: method.toLowerCase() + path.replace(/\W+(\w?)/g, (_, letter) => letter.toUpperCase()),
    summary,
    ...access === "public" ? { security: [] } : { description: `Needs ${RULES[access].needs}.` },
    parameters: parametersOf(route),
    requestBody: body && { required: true, content: body },
    responses: { ...Object.fromEntries(successes), default: { $ref: "#/components/responses/error" } },
  };
}

function parametersOf({ path, query }: Route): Json[] {
  const { properties = {}, required = [] } = query ? schemaOf(query, "input") : {};
  return [
    ...path.matchAll(PARAMETER).map(([, name]) => ({ name, in: "path", required: true, schema: { type: "string" } })),
    ...Object.entries(properties).map(([name, schema]) => ({
      name,
      in: "query",
      required: required.includes(name),
      schema,
    })),
  ];
}

function contentOf(
  schema: z.ZodType | undefined,
  otherTypes: readonly string[] | undefined,
  io: "input" | "output",
): Json | undefined {
  const content: Json = schema ? { [JSON_TYPE]: { schema: schemaOf(schema, io) } } : {};
  for (const type of otherTypes ?? []) content[type] ??= {};
  return Object.keys(content).length > 0 ? content : undefined;
}

/** A custom check says what it takes in its `meta`. */
function schemaOf(schema: z.ZodType, io: "input" | "output"): z.core.JSONSchema.BaseSchema {
  const { $schema: _, ...described } = z.toJSONSchema(schema, { io, unrepresentable: "any" });
  return described;
}
