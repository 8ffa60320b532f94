// The parts of Kettle files that hold data services and the settings of streaming steps.
import { ktr, type Step } from "./kettle.ts";

function tree(id: string, value: unknown): object {
  if (typeof value === "boolean") return { id, value: value ? "Y" : "N", children: [] };
  if (value === null || typeof value !== "object") {
    return { id, value: value === null ? null : `${value}`, children: [] };
  }
  const { "#": own = null, ...children } = value as Record<string, unknown>;
  return { id, value: own, children: Object.entries(children).map(([id, child]) => tree(id, child)) };
}

/** The element `attributes`, with these services by name. */
export function dataServices(services: Record<string, object>) {
  const name = '{"_":"Embedded MetaStore Elements","namespace":"pentaho","type":"Kettle Data Service"}';
  const attribute = Object.entries(services).map(([key, service]) => ({
    key,
    value: JSON.stringify({ ...tree(key, service), name: key }),
  }));
  const declaration = { name: "METASTORE.pentaho", attribute: { key: "Kettle Data Service", value: "{}" } };
  return { attributes: { group: [declaration, { name, attribute }] } };
}

export function optimization(kind: string, settings: object, more = {}) {
  const type = { _POJO_: { "#": `org.pentaho.di.trans.dataservice.optimization.${kind}`, ...settings } };
  return { name: kind, enabled: true, type, ...more };
}

/** The element `step-props`, for {@link ktrWithAttributes}. */
export function stepProps(properties: Record<string, unknown>) {
  const property = Object.entries(properties).map(([name, value]) => ({ "@name": name, value }));
  return { "step-props": { group: { property } } };
}

/** As `ktr`, but an element's first keys that begin with `@` are its attributes, and `#` is its text. */
export function ktrWithAttributes(steps: Step[], more: object = {}) {
  return ktr(steps, more).replace(/<\/?#>/g, "").replace(
    />((?:<@\w+>[^<]*<\/@\w+>\n?)+)/g,
    (_, all: string) => `${all.replace(/<@(\w+)>([^<]*)<\/@\w+>\n?/g, ' $1="$2"')}>`,
  );
}

/** A child that takes these fields from its consumer, and then runs the steps. */
export function streamChild(fields: Record<string, string>, ...steps: Step[]) {
  const field = Object.entries(fields).map(([name, type]) => ({ name, type }));
  return ktr([{ name: "records", type: "RecordsFromStream", fields: { field } }, ...steps]);
}
