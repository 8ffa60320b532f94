// zod's own conversion knows neither maps, nor short forms, nor what `checkOptions` lets through.
import * as z from "zod";
import { isRecord } from "../../engine/raw_options.ts";

export type Schema = z.core.JSONSchema.JSONSchema;

/** Its value is known only when the file is run. */
const VARIABLE: Schema = { type: "string", pattern: "\\$\\{.+\\}" };

/** The JSON Schema of what may be written for a declaration, in a place that expands `variables` or not. */
export function schemaOf(declared: z.core.$ZodType, variables: boolean): Schema {
  const { description } = z.globalRegistry.get(declared) ?? {};
  return { ...shapeOf(declared as z.core.$ZodTypes, variables), ...description && { description } };
}

function shapeOf(declared: z.core.$ZodTypes, variables: boolean): Schema {
  const { def } = declared._zod, inner = (part: z.core.$ZodType): Schema => schemaOf(part, variables);
  switch (def.type) {
    case "object":
      return {
        type: "object",
        properties: Object.fromEntries(Object.entries(def.shape).map(([key, option]) => [key, inner(option)])),
        required: Object.keys(def.shape).filter((key) => !z.safeParse(def.shape[key], undefined).success),
        additionalProperties: def.catchall?._zod.def.type !== "never",
      };
    case "map":
    case "record":
      return { type: "object", additionalProperties: inner(def.valueType) };
    case "array":
      return { ...byZod(declared), items: inner(def.element) };
    case "union":
      return { anyOf: def.options.map(inner) };
    case "optional":
      return inner(def.innerType);
    case "nullable":
      return { anyOf: [inner(def.innerType), { type: "null" }] };
    case "default":
    case "prefault":
      return { ...inner(def.innerType), ...typeof def.defaultValue !== "object" && { default: def.defaultValue } };
    case "pipe":
      return def.in instanceof z.ZodTransform ? withShortForm(def.in, inner(def.out)) : inner(def.in);
    default:
      return scalar(byZod(declared), variables);
  }
}

function byZod(declared: z.core.$ZodType): Schema {
  const { $schema: _, ...schema } = z.toJSONSchema(declared, { io: "input", unrepresentable: "any" });
  return schema;
}

/** Where preprocessing turns a text into `{key: text}`, that option may stand for the whole. */
function withShortForm(preprocess: z.ZodTransform, long: Schema): Schema {
  const widened = preprocess.parse("");
  const short = isRecord(widened) && long.properties?.[Object.keys(widened)[0]];
  return typeof short === "object" ? { anyOf: [short, long] } : long;
}

function scalar({ format: _, ...schema }: Schema, variables: boolean): Schema {
  if (schema.type === undefined && !schema.enum || schema.type === "null") return schema;
  const others: Schema[] = variables ? [VARIABLE] : [];
  // A number or a boolean serves as its text.
  if (schema.type === "string") {
    const choices = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
    const unquoted = choices?.map(String).filter((text) => /^(true|false|\d+(\.\d+)?)$/.test(text));
    if (unquoted?.length) others.push({ enum: unquoted.map((text) => JSON.parse(text)) });
    if (!choices) {
      Object.assign(schema, { type: ["string", "number", "boolean"] });
      if (!schema.pattern && !schema.allOf && schema.maxLength === undefined) return schema;
    }
  }
  return others.length > 0 ? { anyOf: [schema, ...others] } : schema;
}
