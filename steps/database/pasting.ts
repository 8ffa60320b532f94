import * as z from "zod";
import { quoted, SamovarError } from "../../engine/errors.ts";
import type { Variable } from "../../engine/runner/context.ts";
import type { PrepareContext } from "../../engine/step.ts";
import { expandVariables, withBraces } from "../../engine/variables.ts";

export const variablesOption = z.enum(["bind", "paste"]).default("bind").describe(
  "`paste` makes parameters part of the text, so that one can name a table. A query's caller still gives only values.",
);

/** Names or numbers, which can end no string and begin no clause. */
const HARMLESS = /^([\p{L}\p{N}_.]+(, *[\p{L}\p{N}_.]+)*)?$/u;

/** A statement, and the context in which its remaining variables have their values. */
interface Source {
  readonly text: string;
  readonly context: PrepareContext;
}

/** The text with every variable pasted in, but for the parts that came from outside, which stay parameters. */
export function pasted(text: string, context: PrepareContext): Source {
  const held = new Map<string, string>(), slot = `\uffff${crypto.randomUUID()}`, pieces: string[] = [];
  const literal = (text: string): string => text.replaceAll("${", () => "$${");

  function written(name: string, { value, origin }: Variable): string {
    const text = value ?? "";
    if (!origin || (origin === "data" && HARMLESS.test(text))) return literal(text);
    // What a service's `format` puts around a value is the author's.
    const [before, after] =
      context.parameterFormats(name).find(([before, after]) =>
        text.length >= before.length + after.length && text.startsWith(before) && text.endsWith(after)
      ) ?? ["", ""];
    const key = held.has(name) ? `${name} #${held.size + 1}` : name;
    held.set(key, text.slice(before.length, text.length - after.length));
    return `${literal(before)}\${${key}}${literal(after)}`;
  }

  const slotted = expandVariables(withBraces(text, context.variable), (name) => {
    if (context.filterParameters.has(name)) pieces.push(`\${${name}}`);
    else {
      const found = context.expand(`\${${name}}`);
      pieces.push((found.parts ?? [found]).map((part) => written(name, part)).join(""));
    }
    return slot;
  });
  return {
    text: literal(slotted).replaceAll(slot, () => pieces.shift()!),
    context: { ...context, variable: (name) => held.get(name), isParameter: (name) => held.has(name) },
  };
}

/** Bound outside quotes, text that was meant as SQL would be taken for a string, and quietly match other rows. */
export function requireNumber(name: string, value: string): void {
  if (/^-?\d+(\.\d+)?$/.test(value)) return;
  const message = `The value of ${quoted(name)} comes from a query or from data, so it is not run as SQL; ` +
    "outside quotes it must be a number";
  throw new SamovarError("invalid_value", message);
}
