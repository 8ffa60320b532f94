import { compatibleText, converted } from "../../convert.ts";
import type { Element } from "../../element.ts";
import type { KettleField } from "../../fields.ts";
import { column, nullOf, textLiteral, valueOf } from "../../sql.ts";
import type { KettleStep, Lowering, Rows } from "../../step.ts";
import { followed, merged, renamedAfter, requireSameLayout } from "./joining.ts";
import { folded } from "./keys.ts";
import { listedFields, namedAfter, newName, type Result, workingField } from "./pieces.ts";

export const mergeRows: KettleStep = {
  ids: ["MergeRows"],
  title: "Merge rows (diff)",
  becomes: ["merge-join", "calculate"],
  notes: [
    "Hop's field of differences as JSON is refused for values other than Strings, Integers, Numbers and Booleans.",
  ],
  lower(step) {
    const { xml } = step, differences = xml.child("diff-field");
    const inputs = [xml.child("reference"), xml.child("compare")].map((name) => step.inputFrom(name));
    const [left, given] = xml.flag("align_input_layouts") ? aligned(step, inputs) : inputs;
    const keys = listedFields(step, left, "keys/key"), values = listedFields(step, left, "values/value");
    requireSameLayout(step, xml.child("compare"), left, given);
    const right = renamedAfter(step, left.fields, given),
      partner = (field: KettleField): KettleField => followed(field, left, right);
    const both = [...left.fields, ...right.fields], side = workingField("side", both, "string");
    const options = { kind: "full", oneToOne: true, sideField: side.name };
    const pairs = merged(step, [left, keys], [right, keys.map(partner)], options, [side]);

    const changes = values.map((value) =>
      `${folded(value, valueOf(value))} IS DISTINCT FROM ${folded(value, valueOf(partner(value)))}`
    );
    const flag = `CASE WHEN ${column(side)} = 'left' THEN 'deleted' WHEN ${column(side)} = 'right' THEN 'new' ` +
      `${changes.length > 0 ? `WHEN ${changes.join(" OR ")} THEN 'changed' ` : ""}ELSE 'identical' END`;
    const passed = xml.all("passthrough-fields/passthrough-field").map((entry): Result => {
      const isReference = entry.flag("referenceField");
      const field = step.field(isReference ? left : given, entry.child("sourceField"));
      const name = entry.text("renameTo") ?? field.name;
      return [{ ...field, name }, column(isReference ? field : followed(field, given, right))];
    });
    const added: Result[] = [[{ name: xml.required("flag_field"), type: "string" }, flag], ...passed];
    if (differences.text()) {
      const entries = values.map((value, i) =>
        `CASE WHEN ${column(side)} = 'both' AND ${changes[i]} THEN ${
          changeAsJson(differences, value, partner(value))
        } END`
      );
      const json = `'{"changes":[' || concat_ws(${["','", ...entries].join(", ")}) || ']}'`;
      added.unshift([{ name: newName(differences), type: "string" }, json]);
    }
    const working = namedAfter(pairs.fields, added), shown = namedAfter(left.fields, added);
    const chosen = left.fields.map((field): Result => [
      field,
      `CASE ${column(side)} WHEN 'left' THEN ${column(field)} ELSE ${column(partner(field))} END`,
    ]);
    const flagged = step.calculate(pairs, [...working, ...chosen]);
    return step.select(flagged, [...left.fields, ...working.map(([field], i) => [field, shown[i][0].name] as const)]);
  },
};

/** Without spaces, and with each slash escaped. */
function changeAsJson(at: Element, from: KettleField, to: KettleField): string {
  if (!["string", "integer", "number", "boolean"].includes(from.type)) {
    throw at.unsupported(`A difference in a ${from.type} as JSON`);
  }
  const json = (field: KettleField): string => {
    const value = column(field);
    if (field.type !== "number") return `replace(json_build_object('v', ${value}) -> 'v', '/', '\\/')`;
    return `CASE WHEN ${value} - ${value} = 0 THEN ${compatibleText(value, field)} ELSE 'null' END`;
  };
  const start = `{${JSON.stringify(from.name).replaceAll("/", "\\/")}:{"from":`;
  return `${textLiteral(start)} || ${json(from)} || ',"to":' || ${json(to)} || '}}'`;
}

/** Each input with the fields of both, matched by name. */
function aligned(step: Lowering, inputs: readonly Rows[]): Rows[] {
  const fields = inputs.flatMap(({ fields }) => fields)
    .filter(({ name }, i, all) => all.findIndex((other) => other.name === name) === i);
  return inputs.map((rows) => {
    const missing = fields.flatMap((field): Result[] => {
      const own = rows.fields.find(({ name }) => name === field.name);
      if (own?.type === field.type) return [];
      return [[field, own ? converted(column(own), own, field) : nullOf(field)]];
    });
    return step.select(step.calculate(rows, missing), fields);
  });
}
