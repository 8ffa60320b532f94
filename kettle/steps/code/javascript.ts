import { orderedRecord } from "../../../engine/raw_options.ts";
import { fieldIndex } from "../../../engine/types.ts";
import { withSize } from "../../convert.ts";
import type { Element } from "../../element.ts";
import { freeName, type KettleField, typeOf } from "../../fields.ts";
import type { KettleStep, Lowering, Rows } from "../../step.ts";
import { lenient } from "../../text.ts";
import { sendRejected, sizesOf } from "./results.ts";
import { checkScripts } from "./script_check.ts";
import { HELPERS } from "./script_names.ts";

export const javascript: KettleStep = {
  ids: ["ScriptValueMod"],
  title: "Modified JavaScript value",
  becomes: ["script"],
  notes: [
    `It has these of Kettle's functions: ${[...HELPERS.keys()].sort().map((name) => `\`${name}\``).join(", ")}.`,
    "Other functions, Java, XML literals, `for each`, and `getVariable` with a computed name are refused.",
    "See [Scripts](script.md#kettles-scripts) for what differs.",
  ],
  lower(step) {
    const input = step.input(), { xml, file: { isHop }, isProvisional } = step;
    const isCompatible = xml.flag("compatible") !== false && !isHop;
    const [script, setup, finish] = ["0", "1", "2"].map((type) => scriptOf(xml, type));
    if (!script) throw xml.invalid("There is no transform script");
    const scripts = [setup, script, finish].filter((each) => each !== undefined);
    const variables = checkScripts(scripts, { fields: input.fields, isCompatible, isProvisional });
    const { fields, results } = resultsOf(step, input, isCompatible ? script.content : "");
    const renamed = [...results].filter(([name, { variable }]) => name !== variable);
    const mapOf = (entries: (readonly [string, string])[]): unknown =>
      entries.length > 0 ? orderedRecord(entries) : undefined;
    const output = step.add("script", input, {
      dialect: isHop ? "hop" : isCompatible ? "kettle-compatible" : "kettle",
      fields: mapOf(Array.from(results, ([name, { type }]) => [name, type])),
      takes: mapOf(renamed.map(([name, { variable }]) => [name, variable])),
      variables: mapOf(
        Array.from(variables, (name) => [name, lenient(step.file.variables?.get(name) ?? `\${${name}}`)]),
      ),
      setup: codeOf(setup),
      script: codeOf(script) ?? ";",
      finish: codeOf(finish),
    }, fields);
    sendRejected(step, input, output, "SCR-001");
    return output;
  },
};

/** Of several tabs of one type, the last counts. The oldest files have only a `<script>`. */
function scriptOf(xml: Element, type: string): Element | undefined {
  if (type === "0" && xml.text("script")) return xml.child("script");
  return xml.all("jsScripts/jsScript").findLast((tab) => tab.text("jsScript_type")?.trim() === type)?.child(
    "jsScript_script",
  );
}

function codeOf(script: Element | undefined): string | undefined {
  return script?.text()?.replaceAll("\r\n", "\n");
}

interface Results {
  readonly fields: KettleField[];
  /** By the name of the field. */
  readonly results: Map<string, { variable: string; type: string }>;
}

/** Compatibility mode writes back each field that its script mentions. */
function resultsOf(step: Lowering, input: Rows, compatibleScript: string): Results {
  const fields = [...input.fields], results: Results["results"] = new Map();
  for (const xml of step.xml.all("fields/field")) {
    const variable = xml.required("name"), type = typeOf(xml.child("type")), rename = xml.text("rename") ?? variable;
    if (!type) throw xml.invalid(`The field ${variable} has no type`);
    const { length, precision } = sizesOf(xml.child("length"), xml.child("precision"));
    let field: KettleField = { name: freeName(rename, fields), ...type };
    if (xml.flag("replace")) {
      const old = step.field(input, fieldIndex(input.fields, variable) >= 0 ? variable : rename, xml);
      if (old.type !== type.type && compatibleScript.includes(old.name) && !step.isProvisional) {
        throw xml.unsupported("Changing a field's type in compatibility mode");
      }
      field = { ...old.type === type.type && old, name: old.name, isTimestamp: undefined, ...type };
    }
    const at = fieldIndex(fields, field.name);
    fields[at < 0 ? fields.length : at] = withSize(field, length, precision);
    results.set(field.name, { variable, type: field.type });
  }
  return { fields, results };
}
