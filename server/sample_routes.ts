import {
  brokersResponse,
  newStreamRequest,
  newStreamResponse,
  sampleResponse,
  streamSource,
} from "../wire/sampling.ts";
import { hangUpOf } from "./result_sender.ts";
import { type Route, route } from "./route.ts";

export const sampleRoutes: Route[] = [
  route({
    method: "GET",
    path: "/api/brokers",
    summary: "List the project's connections to brokers",
    access: "admin",
    response: brokersResponse,
    handle: ({ context, caller }) => context.services.newStreams.brokers(caller),
  }),
  route({
    method: "POST",
    path: "/api/brokers/sample",
    summary: "Listen to a topic for a short while, and propose its fields",
    access: "admin",
    request: streamSource,
    response: sampleResponse,
    handle: ({ c, context, body, caller }) =>
      context.services.newStreams.sample(body, caller, hangUpOf(c.env.outgoing)),
  }),
  route({
    method: "POST",
    path: "/api/streams",
    summary: "Write and load a file that publishes a topic as a streaming service",
    access: "admin",
    request: newStreamRequest,
    response: newStreamResponse,
    statuses: [201],
    handle: ({ context, body, caller }) => context.services.newStreams.create(body, caller),
  }),
];
