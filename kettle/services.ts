// The data services that Spoon embeds in a transformation.
import * as z from "zod";
import { quoted } from "../engine/errors.ts";
import { orderedRecord } from "../engine/raw_options.ts";
import { quoteName } from "../wire/names.ts";
import type { Item } from "./document.ts";
import { Element } from "./element.ts";
import { plain } from "./text.ts";

const GROUP = /"type"\s*:\s*"Kettle Data Service"/;
const MAX_DEPTH = 20;
const FILTERED = ["table-input", "mongodb-input"];

const node = z.object({
  id: z.string().nullish(),
  value: z.union([z.string(), z.number(), z.boolean()]).nullish(),
  children: z.array(z.unknown()).nullish(),
});

type Parameters = Record<string, unknown> | undefined;

export interface EmbeddedServices {
  readonly services: Item[];
  /** Native steps that only a service reads. */
  readonly steps: Item[];
  /** The file's own, and those that its pushdowns set without declaring them. */
  readonly parameters: Parameters;
}

/** @throws SamovarError */
export function servicesOf(root: Element, lowered: readonly Item[], declared: Parameters): EmbeddedServices {
  const steps: Item[] = [], parameters = new Map(Object.entries(declared ?? {}));
  const stepOf = (name: Element): Item["value"] | undefined =>
    lowered.find(({ value }) => String(value.name).toLowerCase() === name.text()?.toLowerCase())?.value;
  const declare = (name: Element, value?: string): string => {
    const parameter = name.required(), own = parameters.get(parameter) as { default?: string } | undefined;
    parameters.set(parameter, { ...own, default: value ?? own?.default });
    return plain(parameter);
  };

  function serviceOf(name: string, tree: Element): Item {
    const source = stepOf(tree.child("step_name")), isStreaming = tree.flag("streaming");
    if (!source) {
      throw tree.invalid(
        `The step ${quoted(tree.text("step_name") ?? "")} of the service ${quoted(name)} does not run`,
      );
    }
    const [rowsLimit, timeLimit] = ["row_limit", "time_limit"].map((id) =>
      Math.max(tree.integer(id) ?? 0, 0) || undefined
    );
    let step = String(source.name), cache: unknown = false;
    if (rowsLimit && !isStreaming) {
      const sql = `SELECT * FROM ${plain(quoteName(step))} LIMIT ${rowsLimit}`, from = step;
      steps.push({ value: { name: step = `${name} (first rows)`, type: "sql", from, sql }, xml: tree });
    }
    const queryPushdown: object[] = [], parameterPushdown: object[] = [];
    for (const each of tree.child("push_down_opt_meta").children) {
      const type = each.child("type"), enabled = each.flag("enabled") === false ? false : undefined;
      const kind = type.required().split(".").at(-1)!;
      if (kind === "ServiceCache") {
        const seconds = type.integer("time_to_live");
        if (enabled !== false) cache = seconds === undefined ? undefined : { duration: `${seconds}s` };
      } else if (kind === "ParameterPushdown") {
        for (const definition of type.child("definitions_list").children) {
          const format = definition.text("parameter_format") ?? "%s", field = plain(definition.required("column_name"));
          const parameter = declare(definition.child("parameter_name"));
          parameterPushdown.push({ field, parameter, format: format === "%s" ? undefined : plain(format), enabled });
        }
      } else if (kind === "ParameterGeneration") {
        const target = stepOf(each.child("step_name")),
          pushes = !isStreaming && FILTERED.includes(String(target?.type));
        // Where nothing can be pushed, the condition is true, and the query's own filter gives the answer.
        const always = target?.type === "mongodb-input" ? "{}" : "1=1";
        const parameter = declare(type.child("parameter_name"), pushes ? undefined : always);
        const pairs = type.child("field_mappings").children.map((mapping) =>
          [mapping.required("source_field_name"), plain(mapping.required("target_field_name"))] as const
        );
        if (pushes) queryPushdown.push({ step: target!.name, parameter, fields: orderedRecord(pairs), enabled });
      } else throw tree.unsupported(`The optimization ${quoted(kind)} of the service ${quoted(name)}`);
    }
    const value = {
      name,
      step,
      ...isStreaming ? { streaming: { rowsLimit, timeLimit } } : { cache },
      queryPushdown: queryPushdown.length > 0 ? queryPushdown : undefined,
      parameterPushdown: parameterPushdown.length > 0 ? parameterPushdown : undefined,
    };
    return { value, xml: tree };
  }

  const services = root.all("attributes/group").filter((group) => GROUP.test(group.text("name") ?? ""))
    .flatMap((group) => group.all("attribute"))
    .map((attribute) => [attribute.required("key"), treeOf(attribute.child("value"))] as const)
    // Spoon makes the others for its own previews.
    .filter(([, tree]) => tree.flag("is_user_defined") !== false)
    .map(([name, tree]) => serviceOf(name, tree));
  return { services, steps, parameters: parameters.size > 0 ? orderedRecord([...parameters]) : undefined };
}

/** A service's JSON, as elements that stand where it does. */
function treeOf(xml: Element): Element {
  const elementOf = (raw: unknown, depth: number): Element => {
    const { id, value, children } = node.parse(raw), element = new Element(id ?? "", xml.place);
    element.content = String(value ?? "");
    for (const child of depth < MAX_DEPTH ? children ?? [] : []) element.children.push(elementOf(child, depth + 1));
    // An object's class and settings stand one level down, except in the oldest files.
    const object = element.child("_POJO_");
    if (object.exists) element.content = object.content;
    element.children.push(...object.children);
    return element;
  };
  try {
    return elementOf(JSON.parse(xml.text() ?? ""), 0);
  } catch {
    throw xml.invalid("This data service is not stored as the JSON that Spoon writes");
  }
}
