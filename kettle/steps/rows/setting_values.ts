// Steps that set fields, or their NULLs, to other values.
import { quoted } from "../../../engine/errors.ts";
import { fieldIndex } from "../../../engine/types.ts";
import { constant, converted, isNumeric, isTemporal, TEXT, trimmed } from "../../convert.ts";
import type { Element } from "../../element.ts";
import { type KettleField, type KettleType, typeOf } from "../../fields.ts";
import { column, valueOf } from "../../sql.ts";
import type { KettleStep, Lowering, Rows } from "../../step.ts";
import { hasVariables } from "../../text.ts";
import { newName, type Output, rebuilt } from "./names.ts";

interface Replacement {
  readonly value: Element;
  readonly mask?: string;
  readonly isEmpty?: boolean;
}

function replacementIn(element: Element): Replacement {
  const mask = element.child("mask"), isEmpty = element.flag("set_empty_string", "set_type_empty_string");
  if (hasVariables(mask.content)) throw mask.unsupported("A mask from a variable");
  return { value: element.child("value"), mask: mask.text(), isEmpty };
}

function replacing(field: KettleField, { value, mask, isEmpty }: Replacement, variables: boolean): string {
  const text = value.text();
  if (isEmpty) return field.type === "string" ? "''" : constant(undefined, field);
  return value.within(() => constant(text, { ...field, mask: mask ?? field.mask }, { variables }));
}

export const ifNull: KettleStep = {
  ids: ["IfNull"],
  title: "If field value is null",
  becomes: ["calculate"],
  notes: ["A replacement that its field's type cannot take is an error only once a row needs it."],
  perRow: true,
  inert: ["selectValuesType", "setEmptyStringAll", "set_empty_string", "set_type_empty_string"],
  lower(step) {
    const rows = step.input();
    return step.calculate(
      rows,
      nullReplacements(step, rows).map((
        [field, replacement],
      ) => [field, `COALESCE(${valueOf(field)}, ${whenNeeded(field, replacement)})`]),
    );
  },
};

/** One value often stands for all fields, and suits only those that do have NULLs. */
function whenNeeded(field: KettleField, replacement: Replacement): string {
  const { value, mask = field.mask, isEmpty } = replacement, text = value.text();
  const isSafe = isEmpty || !text || !(isNumeric(field) || isTemporal(field)) ||
    (isNumeric(field) && /^-?\d+$/.test(text) && /^[#0.,;-]*$/.test(mask ?? ""));
  if (isSafe) return replacing(field, replacement, true);
  const needed = `CASE WHEN ${column(field)} IS NULL THEN ${constant(text, TEXT, { variables: true })} END`;
  return value.within(() => converted(needed, TEXT, { ...field, mask }));
}

function nullReplacements(step: Lowering, rows: Rows): [KettleField, Replacement][] {
  const { xml } = step;
  if (xml.flag("selectFields")) {
    return xml.all("fields/field").map((element) => [step.field(rows, element.child("name")), replacementIn(element)]);
  }
  if (xml.flag("selectValuesType")) {
    return rows.fields.flatMap((field): [KettleField, Replacement][] => {
      const element = xml.all("valuetypes/valuetype").findLast((each) => isOfType(field, each.child("name")));
      return element ? [[field, replacementIn(element)]] : [];
    });
  }
  const value = xml.child("replaceAllByValue"),
    mask = xml.text("replaceAllMask"),
    isEmpty = xml.flag("setEmptyStringAll");
  return rows.fields.map((field) => [field, isTemporal(field) ? { value, mask } : { value, isEmpty }]);
}

function isOfType(field: KettleField, name: Element): boolean {
  if (/^(serializable|internet address)$/i.test(name.content)) return false;
  const wanted = typeOf(name);
  return wanted?.type === (field.type === "date" ? "timestamp" : field.type) &&
    !wanted.isTimestamp === !field.isTimestamp;
}

export const nullIf: KettleStep = {
  ids: ["NullIf"],
  title: "Null if",
  becomes: ["calculate"],
  perRow: true,
  lower(step) {
    const rows = step.input();
    return step.calculate(
      rows,
      step.xml.all("fields/field").map((element) => {
        const field = step.field(rows, element.child("name")), { type, isTimestamp, mask, trim } = field;
        const text = element.text("value"), own = column(field);
        const value = type === "string" && !text
          ? "''"
          : element.within(() => constant(text, { name: "", type, isTimestamp, mask }));
        if (type !== "string" || !trim) return [field, `NULLIF(${own}, ${value})`];
        return [field, `CASE WHEN ${trimmed(own, trim)} <> ${trimmed(value, trim)} THEN ${own} END`];
      }),
    );
  },
};

export const setValueConstant: KettleStep = {
  ids: ["SetValueConstant"],
  title: "Set field value to a constant",
  becomes: ["calculate"],
  perRow: true,
  lower(step) {
    const rows = step.input(), variables = step.xml.flag("usevar") ?? false;
    return step.calculate(
      rows,
      step.xml.all("fields/field").map((element) => {
        const field = step.field(rows, element.child("name"));
        return [field, replacing(field, replacementIn(element), variables)];
      }),
    );
  },
};

export const setValueField: KettleStep = {
  ids: ["SetValueField"],
  title: "Set field value",
  becomes: ["calculate"],
  perRow: true,
  lower(step) {
    const rows = step.input();
    return step.calculate(
      rows,
      step.xml.all("fields/field").map((element) => {
        const [field, source] = ["name", "replaceby"].map((tag) => step.field(rows, element.child(tag)));
        if (field.type !== source.type && !(isTemporal(field) && isTemporal(source))) {
          throw element.invalid(`The fields ${quoted(field.name)} and ${quoted(source.name)} differ in type`);
        }
        return [{ ...field, type: source.type }, column(source)];
      }),
    );
  },
};

export const coalesce: KettleStep = {
  ids: ["Coalesce"],
  title: "Coalesce fields",
  becomes: ["calculate", "select"],
  perRow: true,
  lower(step) {
    const rows = step.input(), { xml } = step, read = xml.flag("empty_is_null") ? valueOf : column;
    const removed = new Set<KettleField>();
    const made = xml.all("fields/field").map((element): [KettleField, string] => {
      const name = newName(element.child("name")) ?? element.required("name"), input = element.child("input");
      const sources = input.required().split(/\s*,\s*/).filter(Boolean).map((each) => step.field(rows, each, input));
      if (element.flag("remove")) {
        sources.filter((source) => source.name !== name).forEach((source) => removed.add(source));
      }
      const field = { name, ...typeOf(element.child("type")) ?? commonType(sources) };
      return [field, `COALESCE(${sources.map((source) => converted(read(source), source, field)).join(", ")})`];
    });
    const kept = rows.fields.filter((field) => !removed.has(field)), outputs: Output[] = [...kept];
    for (const output of made) {
      const at = fieldIndex(kept, output[0].name);
      outputs[at < 0 ? outputs.length : at] = output;
    }
    return rebuilt(step, rows, outputs);
  },
};

function commonType(fields: readonly KettleField[]): KettleType {
  const has = (type: string): boolean => fields.some((field) => field.type === type);
  if (fields.every(isTemporal)) return { type: "timestamp", isTimestamp: fields.some((field) => field.isTimestamp) };
  if (fields.every(isNumeric)) return { type: has("decimal") ? "decimal" : has("number") ? "number" : "integer" };
  return { type: fields.every(({ type }) => type === fields[0].type) ? fields[0].type : "string" };
}
