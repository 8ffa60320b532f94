import { orderedRecord } from "../../../engine/raw_options.ts";
import type { Element } from "../../element.ts";
import { declaredField, type KettleField } from "../../fields.ts";
import type { KettleStep, Lowering, Rows } from "../../step.ts";

/** Listed fields only say what to expect, so their lengths format nothing. */
export function expectedFields(listed: readonly Element[]): KettleField[] {
  return listed.filter((xml) => xml.text("name")).map((xml) => {
    const { name, type, isTimestamp } = declaredField(xml);
    return { name, type, isTimestamp };
  });
}

export function typesOf(fields: readonly KettleField[]): Record<string, unknown> | undefined {
  return fields.length > 0 ? orderedRecord(fields.map(({ name, type }) => [name, type])) : undefined;
}

/** The rows come with the fields that they have, whichever the step lists. */
export function handedRows(step: Lowering): Rows {
  const fields = expectedFields(step.xml.all("fields/field"));
  return step.discovered(step.add("rows-from-result", undefined, { otherwise: typesOf(fields) }, fields), fields);
}

export const rowsFromResult: KettleStep = {
  ids: ["RowsFromResult"],
  title: "Get rows from result",
  becomes: ["rows-from-result"],
  notes: ["A field's mask does not travel from one file to another."],
  input: "none",
  lower: handedRows,
};

export const rowsToResult: KettleStep = {
  ids: ["RowsToResult"],
  title: "Copy rows to result",
  becomes: ["rows-to-result"],
  perRow: true,
  lower(step) {
    const rows = step.input();
    return step.add("rows-to-result", rows, {}, rows.fields);
  },
};
