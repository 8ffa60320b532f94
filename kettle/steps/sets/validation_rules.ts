// One validation of a Data validator, as the checks that it stands for.
import { asText, constant, converted, isNumeric } from "../../convert.ts";
import type { Element } from "../../element.ts";
import { type KettleField, typeOf } from "../../fields.ts";
import { patternLiteral } from "../../patterns.ts";
import { column, templateLiteral, textLiteral, valueOf } from "../../sql.ts";
import { commonField, folded } from "./keys.ts";
import { wholeNumber } from "./pieces.ts";

/** Each as SQL. `fails` is never NULL. */
export interface Check {
  readonly fails: string;
  readonly description: string;
  readonly field: string;
  readonly code: string;
}

type Fault = readonly [code: number, fails: string, complaint: string];

/** In Kettle's order. `isListed` is the condition for a value that another step gave as allowed. */
export function checksOf(rule: Element, field: KettleField, isListed?: string): Check[] {
  const value = valueOf(field), declared = typeOf(rule.child("data_type")), faults: Fault[] = [];
  if (!rule.flag("null_allowed")) faults.push([1, `${value} IS NULL`, "is empty"]);
  if (rule.flag("only_null_allowed")) faults.push([15, `${value} IS NOT NULL`, "is not empty"]);
  if (rule.flag("data_type_verified") && declared && declared.type !== field.type) {
    faults.push([4, "TRUE", `is ${field.type}, not ${declared.type}`]);
  }
  const ofValues = [...lengthFaults(rule, field), ...valueFaults(rule, field, isListed), ...textFaults(rule, field)];
  faults.push(
    ...ofValues.map(([code, fails, complaint]): Fault => [code, `${value} IS NOT NULL AND ${fails}`, complaint]),
  );
  const description = rule.text("error_description"), ownCode = rule.text("error_code");
  return faults.map(([code, fails, complaint]) => ({
    fails,
    description: description ? templateLiteral(description) : textLiteral(`The field ${field.name} ${complaint}`),
    field: textLiteral(field.name),
    code: templateLiteral(ownCode ?? `KVD${String(code).padStart(3, "0")}`),
  }));
}

function textOf(field: KettleField): string {
  return field.type === "string" ? column(field) : asText(field);
}

function lengthFaults(rule: Element, field: KettleField): Fault[] {
  const limits = [[3, "min_length", "<", "is too short"], [2, "max_length", ">", "is too long"]] as const;
  return limits.flatMap(([code, tag, operator, complaint]): Fault[] => {
    const limit = wholeNumber(rule.child(tag), -1);
    return limit.startsWith("-") ? [] : [[code, `length(${textOf(field)}) ${operator} ${limit}`, complaint]];
  });
}

function valueFaults(rule: Element, field: KettleField, isListed?: string): Fault[] {
  const declared: KettleField = {
    name: field.name,
    ...typeOf(rule.child("data_type")) ?? { type: field.type },
    mask: rule.text("conversion_mask"),
    decimal: rule.text("decimal_symbol"),
    group: rule.text("grouping_symbol"),
  };
  const common = commonField(field, declared);
  const compared = (sql: string, from: KettleField): string =>
    folded(common, from.type === common.type ? sql : converted(sql, from, common));
  const value = compared(column(field), field);
  const typed = (text: string): string => compared(constant(text, declared, { variables: true }), declared);
  const least = rule.text("min_value"), most = rule.text("max_value"), faults: Fault[] = [];
  if (least) faults.push([5, `COALESCE(${value} < ${typed(least)}, FALSE)`, "is below its minimum"]);
  if (most) faults.push([6, `COALESCE(${value} > ${typed(most)}, FALSE)`, "is above its maximum"]);
  const allowed = rule.all("allowed_value/value").map((item) => item.text()).filter((text) => text !== undefined);
  const isAllowed = isListed ?? (allowed.length > 0 ? `${value} IN (${allowed.map(typed).join(", ")})` : undefined);
  if (isAllowed) faults.push([7, `(${isAllowed}) IS NOT TRUE`, "is none of the allowed values"]);
  return faults;
}

const TEXT_TESTS:
  readonly (readonly [code: number, tag: string, fails: (text: string, given: string) => string, complaint: string])[] =
    [
      [9, "start_string", (text, given) => `NOT starts_with(${text}, ${given})`, "does not start as it must"],
      [10, "end_string", (text, given) => `NOT ends_with(${text}, ${given})`, "does not end as it must"],
      [11, "start_string_not_allowed", (text, given) => `starts_with(${text}, ${given})`, "starts as it must not"],
      [
        12,
        "end_string_not_allowed",
        (text, given) => `ends_with(${text}, ${given})`,
        "ends as it must not",
      ],
      [
        13,
        "regular_expression",
        (text, given) => `NOT pattern_matches(${text}, ${given})`,
        "does not match its pattern",
      ],
      [
        14,
        "regular_expression_not_allowed",
        (text, given) => `pattern_matches(${text}, ${given})`,
        "matches a forbidden pattern",
      ],
    ];

function textFaults(rule: Element, field: KettleField): Fault[] {
  const needsDigits = rule.flag("only_numeric_allowed") && !isNumeric(field);
  const digits: Fault[] = needsDigits ? [[8, `NOT regex(${textOf(field)}, '[0-9]*')`, "has more than digits"]] : [];
  return digits.concat(TEXT_TESTS.flatMap(([code, tag, fails, complaint]): Fault[] => {
    const given = rule.text(tag);
    if (!given) return [];
    const literal = tag.startsWith("regular")
      ? patternLiteral(given, rule.child(tag), { variables: true })
      : templateLiteral(given);
    return [[code, fails(textOf(field), literal), complaint]];
  }));
}
