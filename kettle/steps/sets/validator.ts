import { orderedRecord } from "../../../engine/raw_options.ts";
import { converted } from "../../convert.ts";
import type { Element } from "../../element.ts";
import type { KettleField } from "../../fields.ts";
import { column, textLiteral } from "../../sql.ts";
import type { ErrorDetails, KettleStep, Lowering, Rows } from "../../step.ts";
import { commonField, folded } from "./keys.ts";
import { byPosition, filtered, workingField } from "./pieces.ts";
import { type Check, checksOf } from "./validation_rules.ts";

export const validator: KettleStep = {
  ids: ["Validator"],
  title: "Data validator",
  becomes: ["filter"],
  notes: ["A validation without an error description gets one in other words than Kettle's."],
  perRow: true,
  inert: ["suppress_log_failed_data", "suppress_error_log"],
  lower(step) {
    const { xml } = step, rules = xml.all("validator_field");
    const tables = rules.map((rule) =>
      rule.flag("is_sourcing_values") ? step.inputFrom(rule.child("sourcing_step", "sourcing_transform")) : undefined
    );
    const input = step.input();
    let rows = input;
    const checks = rules.flatMap((rule, i) => {
      const field = step.field(input, rule.child("name")), table = tables[i];
      if (!table) return checksOf(rule, field);
      rows = withListedValue(step, rows, field, table, rule.child("sourcing_field"));
      return checksOf(rule, field, `${column(rows.fields.at(-1)!)} IS NOT NULL`);
    });
    const reportsAll = xml.flag("validate_all"), joinsErrors = xml.flag("concat_errors");
    if (checks.length === 0) return input;
    if (!step.hasErrorHop) {
      const where = ofFirstFailure(checks, ({ description }) => `error(${description})`, "TRUE");
      return step.select(filtered(step, rows, where), input.fields);
    }
    const valid = filtered(step, rows, `NOT (${checks.map(({ fails }) => fails).join(" OR ")})`);
    const send = !reportsAll ? sendFirstError : joinsErrors ? sendJoinedErrors : sendEachError;
    send(step, step.port(valid, "else"), input.fields, checks);
    return step.select(valid, input.fields);
  },
};

/** Adds, last, a field that has a value if the table lists this field's. */
function withListedValue(step: Lowering, rows: Rows, field: KettleField, table: Rows, name: Element): Rows {
  const listed = step.field(table, name), common = commonField(field, listed);
  const compared = (own: KettleField): string =>
    folded(common, own.type === common.type ? column(own) : converted(column(own), own, common));
  const key = workingField("checked", rows.fields, common.type);
  const found = workingField("allowed", [...rows.fields, ...table.fields], common.type);
  const options = {
    table: step.hop(step.calculate(table, [[found, compared(listed)]])),
    keys: orderedRecord([[key.name, found.name]]),
    fields: [found.name],
  };
  return step.add("lookup", step.calculate(rows, [[key, compared(field)]]), options, [...rows.fields, key, found]);
}

function ofFirstFailure(checks: readonly Check[], result: (check: Check) => string, otherwise?: string): string {
  const branches = checks.map((check) => `WHEN ${check.fails} THEN ${result(check)}`).join(" ");
  return `CASE ${branches}${otherwise ? ` ELSE ${otherwise}` : ""} END`;
}

type Sender = (step: Lowering, invalid: Rows, kept: readonly KettleField[], checks: readonly Check[]) => void;

function details(of: (part: "description" | "field" | "code") => string): ErrorDetails {
  return { description: of("description"), fields: of("field"), codes: of("code") };
}

const sendFirstError: Sender = (step, invalid, kept, checks) => {
  step.sendErrors(invalid, kept, details((part) => ofFirstFailure(checks, (check) => check[part])));
};

const sendJoinedErrors: Sender = (step, invalid, kept, checks) => {
  // Java appends a missing separator as the word.
  const separator = textLiteral(step.xml.text("concat_separator") ?? "null");
  step.sendErrors(invalid, kept, {
    count: checks.map(({ fails }) => `IIF(${fails}, 1, 0)`).join(" + "),
    ...details((part) =>
      `concat_ws(${separator}, ${checks.map((check) => ofFirstFailure([check], () => check[part])).join(", ")})`
    ),
  });
};

const sendEachError: Sender = (step, invalid, kept, checks) => {
  const position = workingField("check_number", invalid.fields);
  const copies = step.add("repeat-rows", invalid, { times: checks.length, position: position.name }, [
    ...invalid.fields,
    position,
  ]);
  const failures = filtered(step, copies, byPosition(position, checks.map(({ fails }) => fails)));
  step.sendErrors(failures, kept, details((part) => byPosition(position, checks.map((check) => check[part]))));
};
