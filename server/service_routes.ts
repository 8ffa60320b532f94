import * as z from "zod";
import { SamovarError } from "../engine/errors.ts";
import { functionList } from "../services/catalog/function_list.ts";
import { LIMITS } from "./limits.ts";
import { readBody, sqlRequest, testRequest } from "./requests.ts";
import { replayResponse, servicesResponse, sqlResponse, testReport } from "./responses.ts";
import { hangUpOf } from "./result_sender.ts";
import { type Route, route } from "./route.ts";
import { answerSql } from "./sql_route.ts";

export const serviceRoutes: Route[] = [
  route({
    method: "GET",
    path: "/api/services",
    summary: "List the services that the caller may read",
    access: "reader",
    response: servicesResponse,
    handle: ({ context, caller }) => ({ services: context.services.list(caller) }),
  }),
  route({
    method: "GET",
    path: "/api/functions",
    summary: "List the functions of SQL",
    access: "reader",
    response: z.object({ functions: z.array(z.object({ name: z.string(), description: z.string() })) }),
    handle: () => ({ functions: functionList() }),
  }),
  route({
    method: "GET",
    path: "/api/postgres",
    summary: "Tell the port that speaks PostgreSQL's protocol",
    access: "reader",
    response: z.object({ port: z.int().nullable() }),
    handle: ({ context }) => ({ port: context.postgresPort() ?? null }),
  }),
  route({
    method: "POST",
    path: "/api/sql",
    summary: "Run a query",
    access: "reader",
    request: sqlRequest,
    response: sqlResponse,
    produces: ["text/csv"],
    handle: answerSql,
  }),
  route({
    method: "GET",
    path: "/api/live",
    summary: "Open a WebSocket, to subscribe to windows",
    access: "reader",
    statuses: [101],
    handle() {
      throw new SamovarError("invalid_request", "/api/live is a WebSocket; connect with a WebSocket client");
    },
  }),
  route({
    method: "DELETE",
    path: "/api/services/:name/cache",
    summary: "Clear a service's cache",
    access: "user",
    handle: ({ context, params, caller }) => context.services.clearCache(params.name, caller),
  }),
  route({
    method: "POST",
    path: "/api/services/:name/test",
    summary: "Run a service past its cache, and report its optimizations, logs and timings",
    access: "admin",
    request: testRequest,
    response: testReport,
    handle: ({ c, context, params, body, caller }) =>
      context.services.test(params.name, body, caller, hangUpOf(c.env.outgoing)),
  }),
  route({
    method: "POST",
    path: "/api/services/:name/replay",
    summary: "Send a stream's rejected messages through again",
    access: "admin",
    response: replayResponse,
    handle: ({ context, params, caller }) => context.services.replay(params.name, caller),
  }),
  route({
    method: "POST",
    path: "/api/ingest/:name",
    summary: "Store messages for an http-consumer",
    access: "sender",
    consumes: ["application/json", "application/x-ndjson", "*/*"],
    response: z.object({ accepted: z.int() }),
    async handle({ c: { env: { incoming } }, context, params, identity, caller }) {
      async function body(): Promise<Uint8Array> {
        const bytes = await readBody(incoming, LIMITS.ingestBytes);
        context.accounts.requireCurrent(identity);
        return bytes;
      }
      return { accepted: await context.services.ingest(params.name, { headers: incoming.headers, body }, caller) };
    },
  }),
];
