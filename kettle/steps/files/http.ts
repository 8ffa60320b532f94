import { orderedRecord } from "../../../engine/raw_options.ts";
import { asText } from "../../convert.ts";
import type { Element } from "../../element.ts";
import type { KettleField } from "../../fields.ts";
import { column, templateLiteral } from "../../sql.ts";
import type { KettleStep, Lowering, NativeOptions, Rows } from "../../step.ts";
import { plain, templated } from "../../text.ts";
import { encodingOf, filtered, type Named, shown, spare } from "./reading.ts";

const NOTES = [
  "A proxy, a trust store, and ignoring certificates are refused.",
  "The names in the field of response headers are in lower case.",
];

const MEDIA_TYPES = {
  "TEXT PLAIN": "text/plain",
  "XML": "application/xml",
  "JSON": "application/json",
  "OCTET STREAM": "application/octet-stream",
  "XHTML": "application/xhtml+xml",
  "FORM URLENCODED": "application/x-www-form-urlencoded",
  "ATOM XML": "application/atom+xml",
  "SVG XML": "application/svg+xml",
  "TEXT XML": "text/xml",
};

/** A name in the request, and the field that has its value. */
type Pair = readonly [name: string, field: KettleField];

interface Call {
  readonly method?: string;
  readonly query: readonly Pair[];
  readonly headers: readonly Pair[];
  /** SQL. */
  readonly body?: string;
  readonly mediaType?: string;
  readonly needsAccess?: boolean;
}

export const restClient: KettleStep = {
  ids: ["Rest"],
  title: "REST client",
  becomes: ["rest-client"],
  notes: [
    ...NOTES,
    "So are a method from a field, OPTIONS, matrix parameters, and Hop's connections, paging and retries.",
  ],
  perRow: true,
  inert: ["preemptive", "non_preemptive_basic_auth"],
  lower(step) {
    const { xml } = step;
    for (const tag of ["connection_name", "matrixParameters/matrixParameter/field", "resultSplitPath"]) {
      refuse(xml.child(tag));
    }
    if (xml.integer("retryTimes")) throw xml.child("retryTimes").unsupported("Trying a request again");
    const methods = Object.fromEntries(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"].map((name) => [name, name]));
    const method = xml.child("method").choice(methods, "GET"), sends = ["POST", "PUT", "PATCH"].includes(method);
    const pairs = (path: string): Pair[] => pairsOf(step, xml.all(path), "name", "field");
    return called(step, {
      method: method === "GET" ? undefined : method,
      query: method === "HEAD" ? [] : pairs("parameters/parameter"),
      headers: pairs("headers/header"),
      body: sends ? textIn(step, xml.child("bodyField")) ?? "''" : undefined,
      mediaType: sends ? xml.child("applicationType").choice(MEDIA_TYPES, "text/plain") : undefined,
    });
  },
};

export const httpClient: KettleStep = {
  ids: ["HTTP"],
  title: "HTTP client",
  becomes: ["rest-client"],
  notes: NOTES,
  perRow: true,
  lower(step) {
    const pairs = (path: string): Pair[] => pairsOf(step, step.xml.all(path), "parameter", "name");
    return called(step, { query: pairs("lookup/arg"), headers: pairs("lookup/header"), needsAccess: true });
  },
};

export const httpPost: KettleStep = {
  ids: ["HTTPPOST"],
  title: "HTTP post",
  becomes: ["rest-client"],
  notes: [...NOTES, "Posting a file, and any encoding but UTF-8, are refused."],
  perRow: true,
  lower(step) {
    const { xml } = step, pairs = (elements: Element[]): Pair[] => pairsOf(step, elements, "parameter", "name");
    const args = xml.all("lookup/arg"), encoding = xml.child("encoding");
    if (encodingOf(encoding)) throw encoding.unsupported("Posting in this encoding");
    const query = pairs(xml.all("lookup/query")), form = formOf(pairs(args.filter((arg) => !arg.flag("header"))));
    const entity = textIn(step, xml.child("requestEntity")), { isHop } = step.file;
    const mediaType = templated(xml.text("contentType") ?? "text/xml");
    return called(step, {
      method: "POST",
      // Hop sends its query parameters as a form.
      query: isHop ? [] : query,
      headers: pairs(args.filter((arg) => arg.flag("header"))),
      body: (isHop ? form || formOf(query) || entity : entity || form) || "''",
      mediaType: encoding.text() ? `${mediaType}; ${encoding.text()}` : mediaType,
      needsAccess: true,
    });
  },
};

function formOf(pairs: readonly Pair[]): string {
  return pairs.map(([name, field]) =>
    `form_encode(${templateLiteral(name)}) || '=' || COALESCE(form_encode(${asText(field)}), '')`
  )
    .join(" || '&' || ");
}

function refuse(element: Element): void {
  if (element.text()?.trim()) throw element.unsupported(`The option <${element.tag}>`);
}

function textIn(step: Lowering, name: Element): string | undefined {
  return name.text() && `COALESCE(${asText(step.field(step.input(), name))}, '')`;
}

function pairsOf(step: Lowering, elements: readonly Element[], name: string, field: string): Pair[] {
  const pairs = elements.filter((element) => element.text(field))
    .map((element): Pair => [element.required(name), step.field(step.input(), element.child(field))]);
  if (new Set(pairs.map(([name]) => name)).size === pairs.length) return pairs;
  throw elements[0].unsupported("Sending the same name twice");
}

function perRow(field: KettleField): unknown {
  return field.type === "string" ? { field: plain(field.name) } : { expression: asText(field) };
}

function called(step: Lowering, { method, query, headers, body, mediaType, needsAccess }: Call): Rows {
  const { xml } = step, input = step.input(), user = xml.text("httpLogin");
  for (const tag of ["proxyHost", "trustStoreFile"]) refuse(xml.child(tag));
  const parts = ([
    ["body", "result/name", "string"],
    ["status", "result/code", "integer"],
    ["time", "result/response_time", "integer"],
    ["headers", "result/response_header", "string"],
  ] as const).filter(([part, path]) => part === "status" || xml.text(path));
  const added = spare(input, ...parts.map(([part, path, type]) => ({ name: xml.text(path) ?? part, type })));
  const hasType = headers.some(([name]) => name.toLowerCase() === "content-type");
  const map = (pairs: readonly Pair[], more: [string, unknown][] = []): NativeOptions | undefined =>
    pairs.length + more.length > 0
      ? orderedRecord([...more, ...pairs.map(([name, field]) => [name, perRow(field)] as const)])
      : undefined;
  const timeout = Number(xml.text("socketTimeout", "readTimeout"));
  const answered = step.add("rest-client", input, {
    method,
    url: xml.flag("urlInField")
      ? perRow(step.field(input, xml.child("urlField")))
      : templated(xml.required("url").trim()),
    query: map(query),
    headers: map(headers, mediaType && !hasType ? [["Content-Type", mediaType]] : []),
    body: body && { expression: body },
    auth: user && { user: templated(user), password: templated(xml.text("httpPassword") ?? "") },
    response: orderedRecord(parts.map(([part], i) => [part, plain(added[i].name)])),
    encoding: encodingOf(xml.child("encoding")),
    anyStatus: true,
    whenDown: step.hasErrorHop ? "reject" : undefined,
    timeout: timeout > 0 ? `${timeout}ms` : "1h",
    retries: 0,
    concurrent: 1,
  }, [...input.fields, ...added]);
  const status = column(added[parts.findIndex(([part]) => part === "status")]);
  const check = `CASE WHEN ${status} = 401 THEN error('The server refused access, with status 401') ELSE TRUE END`;
  const asked = parts.flatMap(([, path], i): Named[] => xml.text(path) ? [[added[i], xml.required(path)]] : []);
  return shown(step, needsAccess ? filtered(step, answered, check) : answered, [...input.fields, ...asked]);
}
