// What the consumers have in common.
import { orderedRecord } from "../../../engine/raw_options.ts";
import { childFileOf } from "../../children.ts";
import { countOf, settingOf } from "../../connections.ts";
import { Element } from "../../element.ts";
import { appended, declaredField } from "../../fields.ts";
import type { KettleStep, Lowering, NativeOptions, Rows } from "../../step.ts";
import type { Properties } from "./properties.ts";

export const CONSUMER_NOTES = [
  "A message is acknowledged once it is stored, and a batch that fails is run again. Prefetch is not used.",
  "Masks do not come back from the child with its rows.",
];

export const PREFETCH = "PREFETCH_COUNT";

export interface Batching {
  readonly child: Element;
  readonly step: Element;
  readonly rows: Element;
  readonly duration: Element;
  readonly concurrent: Element;
}

export function batchingOf(properties: Properties): Batching {
  return {
    child: properties.get("TRANSFORMATION_PATH"),
    step: properties.get("SUB_STEP"),
    rows: properties.get("NUM_MESSAGES"),
    duration: properties.get("DURATION"),
    concurrent: properties.get("PARALLELISM"),
  };
}

/** The option `payload`, or `keyType`. */
export function payloadOf(type: Element): string | undefined {
  return type.choice({ String: null, 2: null, Binary: "binary", 8: "binary" }, null) ?? undefined;
}

/** The name that the element gives a field. One that is there but blank leaves the field out. */
export function outputName(element: Element, usual: string): string | undefined {
  return element.exists ? element.text() : usual;
}

/** `handed` has each field of the child by name, as SQL over the native consumer's fields. */
export function consumed(
  step: Lowering,
  type: string,
  options: NativeOptions,
  batching: Batching,
  handed: readonly (readonly [string | undefined, string])[],
): Rows {
  const unless = (usual: number, element: Element): unknown =>
    countOf(element) === usual ? undefined : countOf(element);
  const batch = {
    rows: unless(1000, batching.rows),
    duration: unless(1000, batching.duration),
    concurrent: unless(1, batching.concurrent),
  };
  const holder = new Element("step", batching.child.place);
  holder.children.push(Object.assign(new Element("filename", holder.place), { content: batching.child.text() ?? "" }));
  const child = {
    file: childFileOf(step.file, holder, "transformation"),
    step: settingOf(batching.step),
    fields: orderedRecord(handed.flatMap(([name, sql]) => name ? [[name, sql] as const] : [])),
  };
  const isUsual = Object.values(batch).every((value) => value === undefined);
  const rows = step.add(type, undefined, { ...options, batch: isUsual ? undefined : batch, child }, []);
  return child.step === undefined ? rows : step.discovered(rows);
}

export const recordsFromStream: KettleStep = {
  ids: ["RecordsFromStream"],
  title: "Get records from stream",
  becomes: ["stream-input"],
  notes: ["It puts out just the fields that it lists, which the consumer must have under the same names and types."],
  input: "none",
  lower(step) {
    const fields = appended([], step.xml.all("fields/field").map((each) => declaredField(each)));
    if (fields.length === 0) return step.discovered(step.add("stream-input", undefined, {}, []));
    return step.add(
      "stream-input",
      undefined,
      { fields: orderedRecord(fields.map(({ name, type }) => [name, type])) },
      fields,
    );
  },
};
