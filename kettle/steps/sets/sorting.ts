import { column } from "../../sql.ts";
import type { KettleField } from "../../fields.ts";
import type { KettleStep, Lowering, Rows } from "../../step.ts";
import { orderedKey, withFlags, withRuns } from "./keys.ts";
import { filtered, workingField } from "./pieces.ts";

export const sortRows: KettleStep = {
  ids: ["SortRows"],
  title: "Sort rows",
  becomes: ["sort"],
  notes: ["It sorts in memory.", "Sorting text by a locale is refused."],
  inert: ["compress"],
  lower(step) {
    const input = step.input(), isUnique = step.xml.flag("unique_rows");
    const entries = step.xml.all("fields/field").map((xml) => {
      const field = step.field(input, xml.child("name")), collator = xml.child("collator_enabled");
      if (collator.flag() && field.type === "string") throw collator.unsupported("Sorting text by a locale");
      const key = { ...field, isDescending: !xml.flag("ascending"), ignoresCase: xml.flag("case_sensitive") === false };
      // The same options suit any type, so a field that is not known yet need not be.
      const option = orderedKey(key, field.type === "string" || !input.fields.includes(field));
      return { key, option, isPresorted: xml.flag("presorted") };
    });
    const keys = entries.map(({ key }) => key), rows = withFlags(input, keys);
    if (!isUnique && isMergedAgain(step)) step.copies();

    const presorted = entries.filter(({ isPresorted }) => isPresorted).map(({ key }) => key);
    const by = entries.filter(({ isPresorted }) => !isPresorted).map(({ option }) => option);
    const sorted = by.length === 0 ? rows : sortedWithin(step, rows, presorted, by);
    if (!isUnique) return sorted;
    const position = workingField("position", rows.fields);
    return step.select(
      filtered(step, withRuns(step, sorted, keys, { position }), `${column(position)} = 1`),
      rows.fields,
    );
  },
};

/** Each run of rows with equal presorted keys is sorted by itself. */
function sortedWithin(step: Lowering, rows: Rows, presorted: readonly KettleField[], by: readonly unknown[]): Rows {
  if (presorted.length === 0) return step.add("sort", rows, { by }, rows.fields);
  const number = workingField("run", rows.fields), runs = withRuns(step, rows, presorted, { number });
  return step.select(step.add("sort", runs, { by: [number.name, ...by] }, runs.fields), rows.fields);
}

/** Copies that each sort a share of the rows, for a Sorted merge, give what one does. */
function isMergedAgain({ readers, file }: Lowering): boolean {
  const reader = file.root.all("step", "transform").find((xml) => xml.child("name").content === readers[0]);
  return readers.length === 1 && reader?.child("type").content === sortedMerge.ids[0];
}

export const sortedMerge: KettleStep = {
  ids: ["SortedMerge"],
  title: "Sorted merge",
  becomes: ["merge-sorted"],
  notes: ["Rows with equal keys from three or more steps may come in another order."],
  lower(step) {
    const inputs = step.sources.map((source) => step.inputFrom(source)), [first] = inputs;
    const keys = step.xml.all("fields/field").map((xml) => ({
      ...step.field(first, xml.child("name")),
      isDescending: !xml.flag("ascending"),
    }));
    const { fields } = withFlags(first, keys);
    if (inputs.length === 1) return { ...first, fields };
    if (keys.length === 0) throw step.xml.invalid("It has no field to merge by");
    return step.add("merge-sorted", inputs, { by: keys.map((key) => orderedKey(key)), checkOrder: false }, fields);
  },
};
