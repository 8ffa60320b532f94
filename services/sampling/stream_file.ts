import { Document, isScalar, visit } from "yaml";
import { quoted } from "../../engine/errors.ts";
import type { NewStreamRequest, StreamField } from "../../wire/sampling.ts";
import { BROKERS, consumerOf, literal, refusal } from "./source.ts";

const STREAM_NAME = /^[a-z_][a-z\d_]{0,62}$/i;
const FIELD_NAME = /^[\p{L}_][\p{L}\p{N}_]{0,62}$/u;
const NAME_RULE = "use up to 63 letters, digits and _, and begin with a letter";

/** The text of a transformation that publishes these fields of the source as a streaming service. */
export function streamFile(request: NewStreamRequest): string {
  const { name, source, fields } = request, { origin } = BROKERS[source.kind];
  checkNames(request);
  const parsed = fields.filter(({ path }) => path !== undefined), others = fields.filter((f) => !parsed.includes(f));
  const calculated = new Map(others.map((field) => [field.name, expressionOf(field, request)]));
  const declared = new Map(parsed.map((field) => [field.name, declarationOf(field)]));
  // An expression cannot take a format, so what is not parsed is converted last.
  const kept = fields.map(({ name, type, format, path }) =>
    path !== undefined || type === "string" ? name : { field: name, type, format: format && literal(format) }
  );
  const document = new Document({
    transformation: name,
    steps: [
      { name: "messages", ...consumerOf(source), batch: { duration: "250ms" } },
      ...others.length > 0 ? [{ name: "labelled", type: "calculate", fields: calculated }] : [],
      ...parsed.length > 0 ? [{ name: "parsed", type: "parse-json", field: "message", fields: declared }] : [],
      { name: "rows", type: "select", fields: [...kept, origin, "received_at"] },
    ],
    services: [{ name, step: "rows", streaming: {} }],
  });
  visit(document, { Seq: (_key, list) => void (list.flow = list.items.every(isScalar)) });
  return document.toString({ lineWidth: 120, flowCollectionPadding: false });
}

function checkNames({ name, source, fields }: NewStreamRequest): void {
  if (!STREAM_NAME.test(name)) throw refusal(`${quoted(name)} cannot name a stream: ${NAME_RULE}`);
  const taken = new Set([BROKERS[source.kind].origin, "received_at"]);
  for (const { name, path, level } of fields) {
    const key = name.toLowerCase();
    if (!FIELD_NAME.test(name)) throw refusal(`${quoted(name)} cannot name a field: ${NAME_RULE}`);
    if (taken.has(key) || (key === "message" && path === undefined)) {
      throw refusal(`The stream already has a field named ${quoted(name)}`);
    }
    if (path !== undefined && level !== undefined) throw refusal(`${quoted(name)} takes a path or a level, not both`);
    taken.add(key);
  }
}

function expressionOf({ name, level }: StreamField, { source: { kind } }: NewStreamRequest): string {
  const { origin, separator } = BROKERS[kind];
  if (level === undefined) return "message";
  if (!separator) throw refusal(`${quoted(name)} cannot come from a level, since ${kind} topics have none`);
  return `split_part(${origin}, '${separator}', ${level})`;
}

function declarationOf({ name, type, format, path }: StreamField): unknown {
  if (path === name && format === undefined) return type;
  return { type, format: format && literal(format), path: path === name ? undefined : literal(path!) };
}
