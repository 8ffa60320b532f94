import type { Locate } from "../engine/definition.ts";
import { isRecord, orderedRecord } from "../engine/raw_options.ts";
import type { Element } from "./element.ts";
import { templated } from "./text.ts";

/** One item of a list in a YAML file, and the element that it comes from. */
export interface Item {
  readonly value: Readonly<Record<string, unknown>>;
  readonly xml: Element;
}

/** What a YAML file would hold, and where in the XML each part stands. */
export interface Document {
  readonly value: Readonly<Record<string, unknown>>;
  readonly locate: Locate;
}

/** `head` has the keys at the top of the file. Empty lists are left out. */
export function documentOf(
  root: Element,
  head: Readonly<Record<string, unknown>>,
  lists: Readonly<Record<string, readonly Item[]>>,
): Document {
  const filled = Object.entries(lists).filter(([, items]) => items.length > 0);
  const value = {
    ...head,
    ...Object.fromEntries(filled.map(([key, items]) => [key, items.map(({ value }) => value)])),
  };
  return {
    value: withoutUndefined(value) as Record<string, unknown>,
    locate([list, key] = []) {
      const connection = list === "connections" && root.all("connection").find((xml) => xml.text("name") === key);
      return (connection || (lists[list]?.[Number(key)]?.xml ?? root)).place;
    },
  };
}

/** The `parameters` of a YAML file, from the element that holds Kettle's. */
export function parametersOf(holder: Element): Record<string, unknown> | undefined {
  const parameters = holder.all("parameters/parameter").filter((each) => each.text("name")).map((each) => {
    const given = each.text("default_value");
    return [each.required("name"), {
      default: given && templated(given),
      description: each.text("description"),
    }] as const;
  });
  return parameters.length > 0 ? orderedRecord(parameters) : undefined;
}

function withoutUndefined(value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutUndefined(item) ?? null);
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return orderedRecord(entries.map(([key, item]) => [key, withoutUndefined(item)]));
}
