import { converted, DATE_MASK, TEXT } from "../convert.ts";
import type { Element } from "../element.ts";
import { hasVariables, lenient, plain, templated } from "../text.ts";
import type { KettleEntry } from "./entry.ts";

const VALUE = "COALESCE(subject, '')", OTHER = "COALESCE(other, '')";
const LIST = `',' || regexp_replace(trim(${OTHER}), '\\s*,\\s*', ',', 'g') || ','`;
const IS_LISTED = `strpos(${LIST}, ',' || ${VALUE} || ',') > 0 AND strpos(${VALUE}, ',') = 0`;

const TEXT_TESTS = {
  equal: `${VALUE} = ${OTHER}`,
  different: `${VALUE} <> ${OTHER}`,
  contains: `strpos(${VALUE}, ${OTHER}) > 0`,
  notcontains: `strpos(${VALUE}, ${OTHER}) = 0`,
  startswith: `starts_with(${VALUE}, ${OTHER})`,
  notstatwith: `NOT starts_with(${VALUE}, ${OTHER})`,
  endswith: `right(${VALUE}, length(${OTHER})) = ${OTHER}`,
  notendwith: `right(${VALUE}, length(${OTHER})) <> ${OTHER}`,
  regexp: `pattern_matches(${VALUE}, ${OTHER})`,
  inlist: IS_LISTED,
  notinlist: `NOT (${IS_LISTED})`,
};
const ORDER_TESTS = {
  equal: "=",
  different: "<>",
  smaller: "<",
  smallequal: "<=",
  greater: ">",
  greaterequal: ">=",
  between: "between",
  inlist: "IN",
  notinlist: "NOT IN",
};

export const simpleEval: KettleEntry = {
  ids: ["SIMPLE_EVAL"],
  title: "Simple evaluation",
  becomes: ["evaluate"],
  notes: ["A field is read without its mask."],
  inert: ["successwhenvarset"],
  lower(xml) {
    const isField = xml.child("valuetype").choice({ field: true, variable: false }, true);
    const written = xml.required(isField ? "fieldname" : "variablename").trim();
    const reference = hasVariables(written) ? written : `\${${written}}`;
    const subject = isField ? { field: written } : lenient(reference.replace(/^%%(.*)%%$/, "$${$1}"));
    if (!isField && xml.flag("successwhenvarset")) {
      const values = { subject, unset: plain(templated(reference)) };
      return [{ type: "evaluate", condition: "subject IS DISTINCT FROM unset", values }];
    }
    const condition = conditionOf(xml, isField), tags = { other: "comparevalue", low: "minvalue", high: "maxvalue" };
    const used = Object.entries(tags).filter(([name]) => new RegExp(`\\b${name}\\b`).test(condition));
    const values = { subject, ...Object.fromEntries(used.map(([name, tag]) => [name, lenient(xml.text(tag) ?? "")])) };
    return [{ type: "evaluate", condition, values }];
  },
};

function conditionOf(xml: Element, isField: boolean): string {
  const type = xml.child("fieldtype").choice(
    { string: "text", number: "number", datetime: "time", boolean: "flag" },
    "text",
  );
  if (type === "text") return xml.child("successcondition").choice(TEXT_TESTS, TEXT_TESTS.equal);
  if (type === "flag") {
    const test = xml.child("successbooleancondition").choice({ true: "IN", false: "NOT IN" }, "IN");
    return `lower(subject) ${test} ('y', 'yes', 'true', '1') AND subject <> ''`;
  }
  const time = { name: "", type: "timestamp", mask: xml.text("mask") ?? DATE_MASK } as const;
  if (type === "time" && isField) throw xml.child("fieldtype").unsupported("Comparing a field as a date");
  const read = (sql: string): string => type === "time" ? converted(sql, TEXT, time) : `CAST(${sql} AS number)`;
  const element = xml.child("successnumbercondition"), test = element.choice(ORDER_TESTS, "=");
  if (test === "between") {
    return `${read("low")} < ${read("high")} AND ${read("subject")} BETWEEN ${read("low")} AND ${read("high")}`;
  }
  if (!test.endsWith("IN")) return `${read("subject")} ${test} ${read("other")}`;
  const list = xml.required("comparevalue");
  if (type === "time" || !/^[-+\d\s.,]+$/.test(list)) throw element.unsupported("A list that is not of plain numbers");
  return `${read("subject")} ${test} (${list.split(",").filter((each) => each.trim()).map(Number).join(", ")})`;
}
