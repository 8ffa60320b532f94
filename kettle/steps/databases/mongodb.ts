import { unmasked } from "../../../engine/password.ts";
import { orderedRecord } from "../../../engine/raw_options.ts";
import { connectionOf, countOf, ownConnection, passwordOf, settingOf } from "../../connections.ts";
import type { Element } from "../../element.ts";
import { appended, type KettleField, typeOf } from "../../fields.ts";
import type { KettleStep, Lowering } from "../../step.ts";
import { hasVariables, templated } from "../../text.ts";

const TOKEN =
  /"(?:[^"\\]|\\.)*"|'((?:[^'\\]|\\.)*)'|\$\{[^{}]*\}|(?:new +)?(\w+)\(\s*["']?([^"'()]*)["']?\s*\)|([\w$.]+)(?=\s*:)|\//g;
const WRAPPERS: Readonly<Record<string, string>> = {
  ISODate: "$date",
  Date: "$date",
  ObjectId: "$oid",
  NumberInt: "$numberInt",
  NumberLong: "$numberLong",
  NumberDecimal: "$numberDecimal",
};

export const mongodbInput: KettleStep = {
  ids: ["MongoDbInput"],
  title: "MongoDB input",
  becomes: ["mongodb-input"],
  notes: [
    "A query for each row, `[*]` in a path, `/patterns/` and Kerberos are refused.",
    "A document as JSON has no spaces between its parts. A value that its field's type cannot hold exactly is an error.",
  ],
  input: "none",
  inert: ["use_all_replica_members", "use_legacy_options", "allow_disk_use", "journaled_writes"],
  lower(step) {
    const { xml } = step, asJson = xml.flag("output_json") ?? true;
    const declared = asJson ? [] : xml.all("mongo_fields/mongo_field");
    const fields = appended(
      [],
      asJson ? [{ name: xml.text("json_field_name") ?? "json", type: "string" }] : declared.map(fieldOf),
    );
    if (fields.length === 0) throw xml.invalid("It names no field to read");
    const query = jsonOf(xml.child("json_query")), isPipeline = xml.flag("query_is_pipeline");
    const shown = isPipeline ? undefined : jsonOf(xml.child("fields_name"));
    const stages = isPipeline ? query : shown && !/^\{\s*\}$/.test(shown) ? `{"$project": ${shown}}` : undefined;
    return step.add("mongodb-input", undefined, {
      connection: connectionFor(step),
      database: settingOf(xml.child("db_name")),
      collection: templated(xml.required("collection")),
      filter: isPipeline ? undefined : query,
      pipeline: stages && (stages.startsWith("[") ? stages : `[${stages}]`),
      variables: hasVariables(`${query}${shown}`) ? "paste" : undefined,
      fields: orderedRecord(
        fields.map(({ name, type }, i) => [name, { type, path: asJson ? "$" : pathOf(declared[i]) }]),
      ),
    }, fields);
  },
};

function fieldOf(xml: Element): KettleField {
  return { name: xml.required("field_name"), ...typeOf(xml.child("field_type")) ?? { type: "string" } };
}

function pathOf(xml: Element): string {
  const path = xml.required("field_path").trim();
  if (/\[(?!\d+\])/.test(path)) throw xml.child("field_path").unsupported("A path through every item of an array");
  return templated(path);
}

/** The shell's looser notation, as JSON. */
function jsonOf(element: Element): string | undefined {
  return settingOf(element)?.replace(TOKEN, (token, single?: string, call?: string, operand?: string, key?: string) => {
    if (single !== undefined) {
      return `"${single.replace(/\\.|"/g, (mark) => mark === '"' ? '\\"' : mark === "\\'" ? "'" : mark)}"`;
    }
    if (key !== undefined) return `"${key}"`;
    if (call === undefined && token !== "/") return token;
    if (call === undefined || !operand || !Object.hasOwn(WRAPPERS, call)) {
      throw element.unsupported(call ? `${call}(…) in a query` : "A /pattern/ in a query", "write it as Extended JSON");
    }
    return `{"${WRAPPERS[call]}": ${call === "Date" && /^\d+$/.test(operand) ? operand : `"${operand}"`}}`;
  });
}

function connectionFor({ xml, file, name }: Lowering): string {
  if (xml.text("connection")) return connectionOf(file, xml.child("connection"));
  if (xml.flag("use_connection_string")) {
    return ownConnection(file, name, { type: "mongodb", url: templated(unmasked(xml.required("connection_string"))) });
  }
  const username = settingOf(xml.child("auth_user"));
  const options = {
    authSource: username && (settingOf(xml.child("auth_database")) ?? settingOf(xml.child("db_name"))),
    authMechanism: username && settingOf(xml.child("auth_mech")),
    readPreference: settingOf(xml.child("read_preference")),
    tls: xml.flag("use_ssl_socket_factory") ? "true" : undefined,
  };
  return ownConnection(file, name, {
    type: "mongodb",
    host: settingOf(xml.child("hostname")) ?? "localhost",
    port: countOf(xml.child("port")),
    username,
    password: passwordOf(xml.child("auth_password")),
    options: Object.values(options).some(Boolean) ? options : undefined,
  });
}
