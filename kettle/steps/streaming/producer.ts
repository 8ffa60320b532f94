import { asText } from "../../convert.ts";
import type { Element } from "../../element.ts";
import type { Lowering, NativeOptions } from "../../step.ts";
import { hasVariables, plain, templated } from "../../text.ts";

/** An option that takes a field's value: its bytes, or its text as Kettle prints it. */
export function fromField(step: Lowering, name: Element): NativeOptions {
  if (hasVariables(name.content)) return { field: templated(name.required()) };
  const field = step.field(step.input(), name);
  return field.type === "string" || field.type === "binary"
    ? { field: plain(field.name) }
    : { expression: asText(field) };
}
