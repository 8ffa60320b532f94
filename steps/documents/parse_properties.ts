import * as z from "zod";
import { defineStep, type StepType } from "../../engine/step.ts";
import { parseProperties as propertyEntries } from "../variables/properties.ts";
import { documentStep } from "./document_step.ts";

export const parseProperties: StepType = defineStep({
  type: "parse-properties",
  description: "Puts out a row for each setting in a field's text, which is that of a Java .properties or an .ini " +
    "file, adding `section`, `key` and `value`. Of a key that is set twice, the last value counts.",
  example: `name: settings
type: parse-properties
field: message
format: ini`,
  input: "required",
  options: z.strictObject({
    field: z.string().default("message").describe("The string field that holds the text."),
    format: z.enum(["properties", "ini"]).default("properties").describe("`properties` or `ini`."),
    prefix: z.string().default("").describe("Goes before the name of each added field."),
  }),
  prepare: ({ field, format, prefix }, context) =>
    documentStep(context, field, ["section", "key", "value"].map((name) => prefix + name), async (text) => {
      const sections = format === "ini" ? iniEntries(text) : new Map([["", new Map(await propertyEntries(text))]]);
      return [...sections].flatMap(([section, entries]) =>
        Array.from(entries, ([key, value]) => [section || null, key, value || null])
      );
    }),
});

/** The settings in an .ini file, by section. Those before the first are under "". */
function iniEntries(text: string): Map<string, Map<string, string>> {
  const sections = new Map<string, Map<string, string>>();
  let section = "";
  for (const line of text.split(/\r\n?|\n/).map((line) => line.trim())) {
    if (/^([#;]|$)/.test(line)) continue;
    if (/^\[.*\]$/.test(line)) section = line.slice(1, -1).trim();
    else {
      const [, key, value] = /^([^=:]*)[=:]?(.*)$/s.exec(line)!;
      sections.set(section, (sections.get(section) ?? new Map()).set(key.trim(), value.trim()));
    }
  }
  return sections;
}
