import * as z from "zod";
import { FILE_KINDS } from "../wire/files.ts";
import { TYPE_NAMES } from "../wire/values.ts";
import { hangUpOf } from "./result_sender.ts";
import { type Route, route } from "./route.ts";

const path = z.string().describe("Relative to the project");
const draft = z.strictObject({ path, text: z.string() });
const stepRequest = z.strictObject({
  path,
  text: z.string().optional().describe("By default, the file as it is saved"),
  step: z.string(),
});

const file = z.object({ text: z.string(), revision: z.string() });
const problems = z.array(z.object({ path, line: z.int(), column: z.int(), message: z.string() }));
const columns = z.array(z.object({ name: z.string(), type: z.enum(TYPE_NAMES) }));
const outline = z.object({
  kind: z.enum(["transformation", "job"]),
  name: z.string(),
  nodes: z.array(
    z.object({
      name: z.string(),
      type: z.string(),
      line: z.int(),
      file: path.optional(),
      at: z.object({ x: z.number(), y: z.number() }).optional(),
      isRefused: z.boolean().optional(),
    }),
  ),
  hops: z.array(z.object({ from: z.string(), to: z.string(), label: z.string().optional() })),
  parents: z.array(path),
  services: z.array(z.object({ name: z.string(), step: z.string(), streaming: z.boolean() })),
});

export const fileRoutes: Route[] = [
  route({
    method: "GET",
    path: "/api/files",
    summary: "List the project's files, with their problems",
    access: "admin",
    response: z.object({
      files: z.array(z.object({
        path,
        kind: z.enum(FILE_KINDS).optional(),
        name: z.string().optional(),
        services: z.array(z.string()),
        problems,
      })),
    }),
    handle: ({ context, caller }) => context.services.files.list(caller),
  }),
  route({
    method: "GET",
    path: "/api/file",
    summary: "Read a file, with a stand-in for each secret",
    access: "admin",
    query: z.object({ path }),
    response: file,
    handle: ({ context, query, caller }) => context.services.files.read(query.path, caller),
  }),
  route({
    method: "PUT",
    path: "/api/file",
    summary: "Validate, save and load a file, unless it was changed meanwhile",
    access: "admin",
    request: draft.extend({ revision: z.string().nullable().describe("As it was read, or null for a new file") }),
    response: file.extend({ problems }),
    handle: ({ context, body, caller }) => context.services.files.save(body, caller),
  }),
  route({
    method: "DELETE",
    path: "/api/file",
    summary: "Delete a file, unless it was changed meanwhile",
    access: "admin",
    query: z.object({ path, revision: z.string() }),
    handle: ({ context, query, caller }) => context.services.files.remove(query.path, query.revision, caller),
  }),
  route({
    method: "POST",
    path: "/api/file/check",
    summary: "Validate a text as a file of the project, and give its graph",
    access: "admin",
    request: draft,
    response: z.object({ problems, outline: outline.optional() }),
    handle: ({ context, body, caller }) => context.services.files.check(body, caller),
  }),
  route({
    method: "GET",
    path: "/api/file/kettle",
    summary: "Give a Kettle file's problems, and its graph as it was drawn",
    access: "admin",
    query: z.object({ path }),
    response: z.object({ problems, outline: outline.optional() }),
    handle: ({ context, query, caller }) => context.services.files.viewKettle(query.path, caller),
  }),
  route({
    method: "POST",
    path: "/api/file/step",
    summary: "Give a step's columns, and where conditions on them could be pushed",
    access: "admin",
    request: stepRequest,
    response: z.object({
      columns,
      streaming: z.boolean(),
      sources: z.array(z.object({
        step: z.string(),
        mapping: z.array(z.object({ column: z.string(), source: z.string() })),
      })),
    }),
    handle: ({ context, body, caller }) => context.services.files.describeStep(body, caller),
  }),
  route({
    method: "POST",
    path: "/api/file/preview",
    summary: "Give a step's first rows, with output steps off",
    access: "admin",
    request: stepRequest,
    response: z.object({
      columns,
      rows: z.array(z.array(z.union([z.string(), z.number(), z.boolean(), z.null()]))),
      more: z.boolean(),
      notes: z.array(z.string()),
    }),
    handle: ({ c, context, body, caller }) => context.services.files.preview(body, caller, hangUpOf(c.env.outgoing)),
  }),
];
