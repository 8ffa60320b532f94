import type { Element } from "../../element.ts";
import type { KettleField } from "../../fields.ts";

/** The length and precision in two elements, where a negative number is none. */
export function sizesOf(length: Element, precision: Element): Pick<KettleField, "length" | "precision"> {
  const [first, second] = [length, precision].map((element) => element.integer() ?? -1);
  return { length: first < 0 ? undefined : first, precision: second < 0 ? undefined : second };
}
