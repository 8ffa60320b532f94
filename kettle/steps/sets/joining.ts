import { conditionOf } from "../../condition.ts";
import { converted } from "../../convert.ts";
import type { Element } from "../../element.ts";
import { appended, type KettleField } from "../../fields.ts";
import { column } from "../../sql.ts";
import type { KettleStep, Lowering, NativeOptions, Rows } from "../../step.ts";
import { plain } from "../../text.ts";
import { commonField, orderedKey, withKeysAs } from "./keys.ts";
import { filtered, listedFields } from "./pieces.ts";

/** The rows under the names that their fields get after these. */
export function renamedAfter(step: Lowering, before: readonly KettleField[], rows: Rows): Rows {
  const names = appended(before, rows.fields).slice(before.length);
  return step.select(rows, rows.fields.map((field, i) => [field, names[i].name]));
}

/** The field that stands in `after` where this one stood in `before`. */
export function followed(field: KettleField, before: Rows, after: Rows): KettleField {
  return after.fields[before.fields.indexOf(field)] ?? field;
}

/** Walks two inputs whose fields have different names, as Kettle does whether they are sorted or not. */
export function merged(
  step: Lowering,
  [left, leftKeys]: readonly [Rows, readonly KettleField[]],
  [right, rightKeys]: readonly [Rows, readonly KettleField[]],
  options: NativeOptions,
  more: readonly KettleField[] = [],
): Rows {
  const fields = [...left.fields, ...right.fields, ...more];
  const common = leftKeys.map((key, i) => commonField(key, rightKeys[i]));
  const [one, oneKeys] = withKeysAs(step, left, leftKeys, common, fields);
  const [other, otherKeys] = withKeysAs(step, right, rightKeys, common, [...fields, ...one.fields]);
  const keys = oneKeys.map((key, i) => ({ ...orderedKey(key), with: plain(otherKeys[i].name) }));
  const all = { with: step.hop(other), keys, checkOrder: false, ...options };
  return step.select(step.add("merge-join", one, all, [...one.fields, ...other.fields, ...more]), fields);
}

export const mergeJoin: KettleStep = {
  ids: ["MergeJoin"],
  title: "Merge join",
  becomes: ["merge-join"],
  lower(step) {
    const { xml } = step;
    const left = step.inputFrom(xml.child("step1", "transform1")),
      given = step.inputFrom(xml.child("step2", "transform2"));
    const kind = xml.child("join_type").choice({
      "INNER": "inner",
      "LEFT OUTER": "left",
      "RIGHT OUTER": "right",
      "FULL OUTER": "full",
    });
    const leftKeys = listedFields(step, left, "keys_1/key"), right = renamedAfter(step, left.fields, given);
    const rightKeys = listedFields(step, given, "keys_2/key").map((key) => followed(key, given, right));
    if (leftKeys.length !== rightKeys.length) {
      throw xml.child("keys_2").invalid("The two sides need as many keys as each other");
    }
    return merged(step, [left, leftKeys], [right, rightKeys], { kind: kind === "inner" ? undefined : kind });
  },
};

export function requireSameLayout(step: Lowering, at: Element, one: Rows, other: Rows): void {
  const layout = ({ fields }: Rows): string =>
    JSON.stringify(fields.map(({ name, type }) => [name.toLowerCase(), type === "date" ? "timestamp" : type]));
  if (!step.isProvisional && layout(one) !== layout(other)) {
    throw at.invalid("The two inputs differ in the names, order or types of their fields");
  }
}

export const append: KettleStep = {
  ids: ["Append"],
  title: "Append streams",
  becomes: ["union"],
  lower(step) {
    const { xml } = step, head = step.inputFrom(xml.child("head_name")), tail = step.inputFrom(xml.child("tail_name"));
    requireSameLayout(step, xml.child("tail_name"), head, tail);
    return step.add("union", [head, tail], {}, head.fields);
  },
};

export const joinRows: KettleStep = {
  ids: ["JoinRows"],
  title: "Join rows (cartesian product)",
  becomes: ["join"],
  lower(step) {
    const main = step.xml.text("main")?.toLowerCase(), condition = step.xml.child("compare/condition");
    const [first, ...others] = step.sources
      .toSorted((one, other) => Number(other.toLowerCase() === main) - Number(one.toLowerCase() === main))
      .map((source) => step.inputFrom(source));
    const isEmpty = !condition.text("leftvalue") && condition.all("conditions/condition").length === 0;
    if (others.length === 0) return isEmpty ? first : filtered(step, first, conditionOf(step, first, condition));
    return others.reduce((left, given, i) => {
      const right = renamedAfter(step, left.fields, given), fields = [...left.fields, ...right.fields];
      const pairing = isEmpty || i < others.length - 1
        ? { kind: "cross" }
        : { condition: conditionOf(step, { ...left, fields }, condition) };
      return step.add("join", left, { with: step.hop(right), ...pairing }, fields);
    }, first);
  },
};

export const multiwayMergeJoin: KettleStep = {
  ids: ["MultiwayMergeJoin"],
  title: "Multiway merge join",
  becomes: ["merge-join"],
  notes: ["Inputs that are not sorted fail the run.", "Rows with one key may come in another order."],
  lower(step) {
    const { xml } = step, kind = xml.child("join_type").choice({ "INNER": "inner", "FULL OUTER": "full" });
    const listed = xml.all("transforms/transform"), keyLists = xml.all("keys/key");
    const names = listed.length > 0 ? listed : keyLists.map((_, i) => xml.child(`step${i}`, `transform${i}`));
    if (names.length < 2 || names.length !== keyLists.length) {
      throw xml.invalid("It needs two or more inputs, each with keys");
    }
    const inputs = names.map((name) => step.inputFrom(name));
    const fields = inputs.reduce<KettleField[]>((all, rows) => appended(all, rows.fields), []);
    const keysOf = (i: number): KettleField[] =>
      keyLists[i].required().split(",").map((name) => step.field(inputs[i], name.trim(), keyLists[i]));
    // The keys so far, from whichever input had a row.
    const keys = appended(fields, keysOf(0).map((key) => ({ ...key, name: "key" }))).slice(fields.length);
    let rows = step.calculate(inputs[0], keysOf(0).map((key, k) => [keys[k], column(key)]));
    for (let i = 1; i < inputs.length; i++) {
      const right = renamedAfter(step, rows.fields, inputs[i]),
        own = keysOf(i).map((key) => followed(key, inputs[i], right));
      if (own.length !== keys.length) throw keyLists[i].invalid("The inputs need as many keys as each other");
      rows = merged(step, [rows, keys], [right, own], { kind, checkOrder: undefined });
      if (kind !== "full") continue;
      rows = step.calculate(
        rows,
        keys.map((key, k) => [key, `COALESCE(${column(key)}, ${converted(column(own[k]), own[k], key)})`]),
      );
    }
    return step.select(rows, fields);
  },
};
