import { orderedRecord } from "../../../engine/raw_options.ts";
import { conditionOf } from "../../condition.ts";
import { constant, converted, TEXT } from "../../convert.ts";
import { type KettleField, typeOf } from "../../fields.ts";
import { column } from "../../sql.ts";
import type { KettleStep, Lowering, Rows } from "../../step.ts";

export const filterRows: KettleStep = {
  ids: ["FilterRows"],
  title: "Filter rows",
  becomes: ["filter"],
  perRow: true,
  lower(step) {
    const rows = step.input(), { xml } = step;
    const condition = xml.child("compare/condition", "condition");
    if (!condition.exists) throw xml.unsupported("A filter without a <condition>");
    const where = conditionOf(step, rows, condition, { variables: step.file.isHop });
    return filterTo(step, rows, where);
  },
};

/** Sends the rows to the steps for true and for false, if the step names any. */
export function filterTo(step: Lowering, rows: Rows, where: string): Rows {
  const targets = [step.xml.child("send_true_to"), step.xml.child("send_false_to")];
  const kept = step.add("filter", rows, { where }, rows.fields);
  // A target that the file no longer has counts as none.
  const names = step.file.root.all("step", "transform").map((each) => each.child("name").content.toLowerCase());
  if (targets.some((target) => names.includes(target.content.toLowerCase()))) {
    step.send(targets[0], kept);
    step.send(targets[1], step.port(kept, "else"));
  }
  return kept;
}

export const switchCase: KettleStep = {
  ids: ["SwitchCase"],
  title: "Switch / case",
  becomes: ["switch"],
  perRow: true,
  lower(step) {
    const rows = step.input(), { xml } = step, source = step.field(rows, xml.child("fieldname"));
    const key: KettleField = {
      ...TEXT,
      ...typeOf(xml.child("case_value_type")),
      mask: xml.text("case_value_format"),
      decimal: xml.text("case_value_decimal"),
      group: xml.text("case_value_group"),
    };
    const value = converted(column(source), source, { name: "", type: key.type, isTimestamp: key.isTimestamp });
    const contains = xml.flag("use_contains"),
      isNull = `${key.type === "string" ? `NULLIF(${value}, '')` : value} IS NULL`;
    if (contains && key.type !== "string") throw xml.child("use_contains").invalid("Only a String can contain another");

    const targetsByTest = new Map<string, Set<string>>();
    for (const each of xml.all("cases/case")) {
      const text = each.text("value"), wanted = each.within(() => constant(text, key));
      const test = !text?.trim() ? isNull : contains ? `contains(${value}, ${wanted})` : `${value} = ${wanted}`;
      const target = each.text("target_step", "target_transform") ?? "";
      targetsByTest.set(test, (targetsByTest.get(test) ?? new Set<string>()).add(target));
    }
    const otherwise = xml.child("default_target_step", "default_target_transform");
    const cases = orderedRecord([...targetsByTest.keys()].map((test, i) => [`case${i + 1}`, test]));
    const rest = targetsByTest.size > 0 ? step.add("switch", rows, { cases }, rows.fields) : rows;
    [...targetsByTest.values()].forEach((targets, i) => {
      for (const target of targets) step.send(target, step.port(rest, `case${i + 1}`));
    });
    step.send(otherwise, rest);
    return rest;
  },
};
