import { orderedRecord } from "../../../engine/raw_options.ts";
import { asText, compatibleText, converted, TEXT } from "../../convert.ts";
import type { Element } from "../../element.ts";
import { appended, declaredField, type KettleField } from "../../fields.ts";
import { column } from "../../sql.ts";
import type { KettleStep } from "../../step.ts";
import { lenient, plain, templated } from "../../text.ts";

const SCOPES = {
  JVM: "process",
  CURRENT_JOB: "current-job",
  CURRENT_WORKFLOW: "current-job",
  PARENT_JOB: "parent-job",
  PARENT_WORKFLOW: "parent-job",
  GP_JOB: "grandparent-job",
  GP_WORKFLOW: "grandparent-job",
  GRAND_PARENT_JOB: "grandparent-job",
  GRAND_PARENT_WORKFLOW: "grandparent-job",
  ROOT_JOB: "root-job",
  ROOT_WORKFLOW: "root-job",
};

export function scopeOf(element: Element): string {
  return element.choice(SCOPES, SCOPES.JVM);
}

export const getVariable: KettleStep = {
  ids: ["GetVariable"],
  title: "Get variables",
  becomes: ["get-variables", "calculate"],
  input: "optional",
  perRow: true,
  lower(step) {
    const input = step.sources.length > 0 ? step.input() : undefined, before = input?.fields ?? [];
    const listed = step.xml.all("fields/field").filter((xml) => xml.text("name"));
    const fields = appended(before, listed.map((xml) => declaredField(xml))).slice(before.length);
    const texts = fields.map(({ name, type }, i) => {
      const text = (listed[i].text("variable") ?? "").replace(
        /\$\{Internal\.(Step|Transform)\.Name\}/g,
        () => step.xml.required("name"),
      );
      // Text that is left as written could not be converted, and the error for an unknown variable says more.
      return [name, type === "string" || type === "boolean" ? lenient(text) : templated(text)] as const;
    });
    const asRead = fields.map((field): KettleField => ({ ...field, type: "string" }));
    const rows = step.add("get-variables", input, { fields: orderedRecord(texts) }, [...before, ...asRead]);
    const changed = fields.filter(({ type, trim }) => type !== "string" || trim);
    return step.calculate(rows, changed.map((field) => [field, converted(column(field), TEXT, field)]));
  },
};

export const setVariable: KettleStep = {
  ids: ["SetVariable"],
  title: "Set variables",
  becomes: ["calculate", "set-variables"],
  notes: [
    "A value from a field stays a value: it is bound in SQL, and is one plain name inside a path.",
    "The scope JVM ends with the run at the top.",
  ],
  lower(step) {
    const input = step.input(), isFormatted = step.xml.flag("use_formatting"), listed = step.xml.all("fields/field");
    const texts = appended(
      input.fields,
      listed.map((xml) => ({ ...TEXT, name: `${xml.required("field_name")} as text` })),
    )
      .slice(input.fields.length);
    let rows = step.calculate(
      input,
      listed.map((xml, i) => {
        const field = step.field(input, xml.child("field_name")), { name, type, isTimestamp } = field;
        const text = isFormatted ? asText(field) : compatibleText(column(field), { name, type, isTimestamp });
        return [texts[i], `COALESCE(${text}, '')`];
      }),
    );
    for (const [scope, alike] of Map.groupBy(listed, (xml) => scopeOf(xml.child("variable_type")))) {
      const variables = orderedRecord(alike.map((xml) => {
        const field = plain(texts[listed.indexOf(xml)].name), fallback = xml.text("default_value");
        return [xml.required("variable_name"), fallback ? { field, default: lenient(fallback) } : field];
      }));
      const options = { variables, scope: /^(parent|current)-job$/.test(scope) ? undefined : scope, keep: true };
      rows = step.add("set-variables", rows, options, rows.fields);
    }
    return step.select(rows, input.fields);
  },
};
