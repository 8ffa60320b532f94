import * as z from "zod";
import { SamovarError } from "../../engine/errors.ts";
import type { ServiceJson } from "../../wire/http.ts";
import { failureOf } from "../errors.ts";
import { type Call, type Route, route } from "../route.ts";
import { servicesXml, statusPage, statusXml } from "./documents.ts";
import { Form, FORM_TYPE } from "./form.ts";
import { Results } from "./results.ts";
import { answerStatement, RESULT_TYPE } from "./sql.ts";

/** Carte's, and Pentaho Server's. */
const BASES = ["/kettle", "/pentaho/kettle"];
const XML_HEADERS = { "content-type": "text/xml; charset=utf-8" };

interface Servlet extends Pick<Route, "summary" | "access" | "produces"> {
  /** Each field's meaning. */
  readonly fields: Record<string, string>;
  answer(call: Call, form: Form): Response | Promise<Response>;
}

function servlets(results: Results): Record<string, Servlet> {
  return {
    listServices: {
      summary: "List services and their columns for Pentaho's thin driver",
      access: "reader",
      produces: ["text/xml"],
      fields: { serviceName: "Only this service; may be repeated", streaming: "true or false: only that kind" },
      answer: listServices,
    },
    status: {
      summary: "Show the state of the server and its services, as Carte does",
      access: "reader",
      produces: ["text/html", "text/xml"],
      fields: { xml: "Y for XML in place of a page" },
      async answer({ c, context, caller }, { fields }): Promise<Response> {
        const services = context.services.list(caller);
        if (fields.get("xml")?.toUpperCase() === "Y") return c.body(statusXml(services), 200, XML_HEADERS);
        return c.html(await statusPage(services));
      },
    },
    clearDataServiceCache: {
      summary: "Clear services' caches, as Pentaho does",
      access: "user",
      produces: ["text/plain"],
      fields: { name: "The service; may be repeated" },
      answer: clearCaches,
    },
    sql: {
      summary: "Run a query or a control statement for Pentaho's thin driver",
      access: "reader",
      produces: [RESULT_TYPE],
      fields: {
        SQL: "The statement. A field PARAMETER_name sets that parameter",
        MaxRows: "0 or less for all",
        WindowMode: "ROW_BASED or TIME_BASED",
        WindowSize: "Rows or milliseconds",
        WindowEvery: "How far apart windows start",
        WindowLimit: "A cap in the other unit",
      },
      answer: (call, form) => answerStatement(call, form, results),
    },
  };
}

/** A servlet takes either method, with or without a last slash. */
export function kettleRoutes(): Route[] {
  return Object.entries(servlets(new Results())).flatMap(([name, { fields, answer, ...declared }]) => {
    const query = z.object(
      Object.fromEntries(Object.entries(fields).map(([field, text]) => [field, z.string().optional().describe(text)])),
    );
    return BASES.flatMap((base) => [`${base}/${name}`, `${base}/${name}/`]).flatMap((path) =>
      (["GET", "POST"] as const).map((method) =>
        route({
          ...declared,
          ...method === "GET" ? { query } : { consumes: [FORM_TYPE] },
          method,
          path,
          unlisted: path.endsWith("/"),
          handle: (call) => Form.of(call).then((form) => answer(call, form)).catch((error) => refusal(call, error)),
        })
      )
    );
  });
}

/** The driver shows the body as its exception's text, unless the status is 500. */
function refusal({ c, context }: Call, error: unknown): Response {
  if (!c.env.incoming.complete && c.env.incoming.destroyed) throw error;
  const { status, body: { error: { code, message, line, column } } } = failureOf(error, context.log);
  const text = line === undefined ? message : `${message} (line ${line}, column ${column})`;
  return c.text(text, status === 500 && code !== "internal" ? 400 : status);
}

function named(services: readonly ServiceJson[], names: readonly string[]): ServiceJson[] {
  const wanted = new Set(names.map((name) => name.toLowerCase()));
  return services.filter(({ name }) => wanted.has(name.toLowerCase()));
}

function listServices({ c, context: { services }, caller }: Call, { fields }: Form): Response {
  let listed = services.list(caller);
  if (fields.has("serviceName")) listed = named(listed, fields.getAll("serviceName"));
  if (fields.has("streaming")) {
    const wanted = fields.get("streaming")!.toLowerCase() === "true" ? "streaming" : "regular";
    listed = listed.filter(({ kind }) => kind === wanted);
  }
  return c.body(servicesXml(listed, services.sessionDefaults(caller).timeZone), 200, XML_HEADERS);
}

/** Scripts read these lines, so they are Pentaho's. */
function clearCaches({ c, context: { services }, caller }: Call, { fields }: Form): Response {
  if (!fields.has("name")) throw new SamovarError("invalid_request", "name not specified");
  const cached = named(services.list(caller), fields.getAll("name")).filter(({ kind }) => kind === "regular");
  for (const { name } of cached) services.clearCache(name, caller);
  const lines = cached.map(({ name }) => `Cleared cache: ${name}\n`).join("");
  return c.text(`${lines || "No matching caches to flush.\n"}Done\n`);
}
