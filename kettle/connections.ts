import { quoted } from "../engine/errors.ts";
import { unmasked } from "../engine/password.ts";
import { orderedRecord } from "../engine/raw_options.ts";
import type { Element } from "./element.ts";
import type { KettleFile, NativeOptions } from "./step.ts";
import { hasVariables, pathOf, plain, templated } from "./text.ts";

const TYPES: Readonly<Record<string, string>> = {
  POSTGRESQL: "postgres",
  MYSQL: "mysql",
  MYSQL8: "mysql",
  MARIADB: "mysql",
  SQLITE: "sqlite",
};

/** Options of a JDBC driver that change only how it talks. */
const INERT_OPTIONS = new RegExp(
  "^(" + [
    "\\w*(fetch|timeout|cache|prep|batch|reconnect|keepalive|compression|buffer|encoding|unicode|charset)\\w*",
    "characterSetResults|ApplicationName|stringtype|loglevel|allowMultiQueries|allowPublicKeyRetrieval|useLegacy\\w+",
    "useJDBCCompliantTimezoneShift|zeroDateTimeBehavior|verifyServerCertificate|sslfactory|allowLoadLocalInfile",
    // A column without a zone is read in the project's.
    "serverTimezone|useTimezone",
  ].join("|") + ")$",
  "i",
);

const used = new WeakMap<KettleFile, Map<string, NativeOptions>>();

/**
 * The value for the option `connection`. One that the file defines is noted for {@link connectionsOf}. Any other, and
 * a JNDI name, is left for the project to have.
 */
export function connectionOf(file: KettleFile, name: Element): string {
  const written = name.required(), xml = declared(file, name);
  if (!xml) return templated(written);
  if (/^jndi$/i.test(xml.text("access") ?? "")) return templated(xml.required("database"));
  return ownConnection(file, xml.required("name"), settingsOf(xml));
}

/** Notes a connection for {@link connectionsOf}, and gives the value for the option `connection`. */
export function ownConnection(file: KettleFile, name: string, settings: NativeOptions): string {
  used.set(file, (used.get(file) ?? new Map()).set(name, settings));
  return plain(name);
}

/** The `connections` of a YAML file: those that its steps or entries have asked for. */
export function connectionsOf(file: KettleFile): Record<string, unknown> | undefined {
  const connections = used.get(file);
  return connections && orderedRecord([...connections]);
}

/** A setting from the "Advanced" page of the connection that the element names. Empty if the file does not define it. */
export function attributeOf(file: KettleFile, name: Element, code: string): Element | undefined {
  const xml = declared(file, name);
  return xml && attributeIn(xml, code);
}

/** The native type of the connection that the element names, if the file defines it and we have that type. */
export function declaredTypeOf(file: KettleFile, name: Element): string | undefined {
  const kind = declared(file, name)?.text("type")?.toUpperCase() ?? "";
  return Object.hasOwn(TYPES, kind) ? TYPES[kind] : undefined;
}

/** The value for an option `password`, which takes it masked too. */
export function passwordOf(element: Element): string | undefined {
  const text = element.text() ?? "", password = unmasked(text);
  return password === "" ? undefined : templated(hasVariables(password) ? password : text);
}

/** A text with variables, or nothing if it is blank. */
export function settingOf(element: Element): string | undefined {
  return templated(element.text()?.trim() ?? "") || undefined;
}

/** A whole number, or a text with variables that will give one. */
export function countOf(element: Element): number | string | undefined {
  return hasVariables(element.content) ? settingOf(element) : element.integer();
}

function declared({ root }: KettleFile, name: Element): Element | undefined {
  return root.all("connection").find((xml) => xml.text("name")?.toLowerCase() === name.text()?.toLowerCase());
}

function attributeIn(xml: Element, code: string): Element {
  const found = xml.all("attributes/attribute").find((each) => each.text("code") === code);
  return (found ?? xml).child("attribute");
}

function settingsOf(xml: Element): NativeOptions {
  const kind = xml.required("type").toUpperCase(), access = xml.text("access") ?? "Native";
  // Whether the project has a connection in its place shows only when the file is compiled.
  if (!Object.hasOwn(TYPES, kind)) return { type: kind };
  if (!/^native$/i.test(access)) return { type: `${kind} by ${access}` };
  // Kettle pastes the name into a URL, so people put options after it.
  const [database, query = ""] = settingOf(xml.child("database"))?.split("?") ?? [];
  const type = TYPES[kind], options = optionsOf(xml, kind, query);
  if (type === "sqlite") return { type, file: pathOf(xml.required("database").split("?")[0]) };
  const port = countOf(xml.child("port")) ?? countOf(attributeIn(xml, "PORT_NUMBER"));
  return {
    type,
    host: settingOf(xml.child("server")) ?? "localhost",
    port: typeof port === "number" && port <= 0 ? undefined : port,
    database,
    username: settingOf(xml.child("username")),
    password: passwordOf(xml.child("password")),
    options: Object.keys(options).length > 0 ? options : undefined,
  };
}

function optionsOf(xml: Element, kind: string, query: string): Record<string, string> {
  const options: Record<string, string> = {}, prefix = `EXTRA_OPTION_${kind}.`, type = TYPES[kind];
  const which = `of the connection ${quoted(xml.required("name"))}`;
  const clustered = attributeIn(xml, "IS_CLUSTERED"), onConnect = attributeIn(xml, "SQL_CONNECT");
  if (clustered.flag()) throw clustered.unsupported(`The clustering ${which}`);
  const searchPath = (schemas: string): string => `-c search_path=${schemas.replace(/\s/g, "")}`;
  const statement = settingOf(onConnect) ?? "";
  const schemas = type === "postgres" && /^SET\s+search_path\s*(?:=|TO\s)([^;']+);?$/i.exec(statement)?.[1];
  if (schemas) options.options = searchPath(schemas);
  else if (!/^(SET\s+NAMES\s+'?utf8\w*'?\s*;?)?$/i.test(statement)) {
    throw onConnect.unsupported(`The SQL to run at the start ${which}`);
  }
  const extras = xml.all("attributes/attribute").filter((each) => each.text("code")?.startsWith(prefix))
    .map((each) => [each.required("code").slice(prefix.length), settingOf(each.child("attribute")), each] as const);
  const appended = Array.from(new URLSearchParams(query), (pair) => [...pair, xml.child("database")] as const);
  for (const [name, value, each] of [...extras, ...appended]) {
    if (!value || value === "><EMPTY><" || INERT_OPTIONS.test(name)) continue;
    if (type === "postgres" && name === "currentSchema") options.options = searchPath(value);
    else if (type === "postgres" && name === "sslmode") {
      options.sslmode = /^(allow|prefer)$/.test(value) ? "disable" : value;
    } else if (/^(ssl|useSSL|requireSSL|sslMode)$/.test(name)) {
      if (/^(false|disabled?|preferred)$/i.test(value)) continue;
      if (type === "postgres") options.sslmode ??= "verify-full";
      else options.ssl = '{"rejectUnauthorized":true}';
    } else {
      throw each.unsupported(`The option ${quoted(name)} ${which}`);
    }
  }
  return options;
}
