import type { KettleField } from "../../fields.ts";
import { column, templateLiteral, textLiteral } from "../../sql.ts";
import type { ErrorDetails, KettleStep, Lowering } from "../../step.ts";
import { plain } from "../../text.ts";
import { withFlags, withRuns } from "./keys.ts";
import { counterField, filtered, grouped, listedFields, workingField } from "./pieces.ts";

export const uniqueRows: KettleStep = {
  ids: ["Unique"],
  title: "Unique rows",
  becomes: ["runs", "filter", "group-by"],
  lower(step) {
    const { xml, file: { isHop } } = step, input = step.input();
    const keys = xml.all("fields/field").map((entry) => ({
      ...step.field(input, entry.child("name")),
      ignoresCase: entry.flag("case_insensitive") ?? !isHop,
    }));
    const rows = withFlags(input, keys), { fields } = rows;
    const count = xml.flag("count_rows") ? counterField(xml.required("count_field"), fields) : undefined;
    const taken = count ? [...fields, count] : fields;
    const position = workingField("position", taken), number = count && workingField("run", taken);
    const sendsErrors = xml.flag("reject_duplicate_row") && step.hasErrorHop;
    const added = { number, position: count && !sendsErrors ? undefined : position };
    const runs = withRuns(step, rows, keys.length > 0 ? keys : fields, added);
    if (sendsErrors) {
      const repeats = filtered(step, runs, `${column(position)} > 1`), details = errorDetails(step, keys, "UNR001");
      if (count && isHop) {
        step.sendErrors(step.calculate(repeats, [[count, `${column(position)} - 1`]]), taken, details);
      } else step.sendErrors(repeats, fields, details);
    }
    if (!count || !number) return step.select(filtered(step, runs, `${column(position)} = 1`), fields);
    const firsts = fields.map((field) => [field, `first(${column(field)})`] as const);
    return step.select(grouped(step, runs, [number], [...firsts, [count, "COUNT(*)"]]), taken);
  },
};

export const uniqueRowsByHashSet: KettleStep = {
  ids: ["UniqueRowsByHashSet"],
  title: "Unique rows (HashSet)",
  becomes: ["distinct"],
  notes: ["It always compares the values, so it drops no row whose hash merely collides."],
  inert: ["store_values"],
  lower(step) {
    const input = step.input(), keys = listedFields(step, input, "fields/field/name");
    const by = keys.length > 0 ? keys.map(({ name }) => plain(name)) : undefined;
    const firsts = step.add("distinct", input, { by }, input.fields);
    if (step.xml.flag("reject_duplicate_row")) {
      step.sendErrors(step.port(firsts, "duplicates"), input.fields, errorDetails(step, keys, "UNRH001"));
    }
    return firsts;
  },
};

function errorDetails({ xml }: Lowering, keys: readonly KettleField[], code: string): ErrorDetails {
  const description = xml.text("error_description");
  return {
    description: description && templateLiteral(description),
    fields: keys.length > 0 ? textLiteral(keys.map(({ name }) => name).join()) : undefined,
    codes: textLiteral(code),
  };
}
