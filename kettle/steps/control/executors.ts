import { orderedRecord } from "../../../engine/raw_options.ts";
import { childFileOf } from "../../children.ts";
import { countOf, settingOf } from "../../connections.ts";
import { asText, compatibleText, TEXT } from "../../convert.ts";
import { freeName, type KettleField } from "../../fields.ts";
import { column } from "../../sql.ts";
import type { KettleStep, Lowering, NativeOptions, Rows } from "../../step.ts";
import { lenient, plain } from "../../text.ts";
import { expectedFields, typesOf } from "./results.ts";

type Kind = "transformation" | "job";

/** By the middle of the tag that names it. */
const EXECUTION: Readonly<Record<string, KettleField>> = {
  time: { name: "ExecutionTime", type: "integer" },
  result: { name: "ExecutionResult", type: "boolean" },
  errors: { name: "ExecutionNrErrors", type: "integer" },
  lines_read: { name: "ExecutionLinesRead", type: "integer" },
  lines_written: { name: "ExecutionLinesWritten", type: "integer" },
  lines_input: { name: "ExecutionLinesInput", type: "integer" },
  lines_output: { name: "ExecutionLinesOutput", type: "integer" },
  lines_rejected: { name: "ExecutionLinesRejected", type: "integer" },
  lines_updated: { name: "ExecutionLinesUpdated", type: "integer" },
  lines_deleted: { name: "ExecutionLinesDeleted", type: "integer" },
  files_retrieved: { name: "ExecutionFilesRetrieved", type: "integer" },
  exit_status: { name: "ExecutionExitStatus", type: "integer" },
  log_text: { name: "ExecutionLogText", type: "string" },
  log_channelid: { name: "ExecutionLogChannelId", type: "string" },
};
const FILE_NAME: KettleField = { name: "FileName", type: "string" };

const NOTES = [
  "Result rows are taken by name, not by position.",
  "The counts of lines and the log text are this engine's own. Result files are all that the child wrote.",
  "A child named by a field is refused.",
];

export const transExecutor: KettleStep = {
  ids: ["TransExecutor", "PipelineExecutor"],
  title: "Transformation executor",
  becomes: ["transformation-executor"],
  notes: [...NOTES, "A date is passed to a parameter in its mask."],
  lower: (step) => lowerExecutor(step, "transformation"),
};

export const jobExecutor: KettleStep = {
  ids: ["JobExecutor", "WorkflowExecutor"],
  title: "Job executor",
  becomes: ["job-executor"],
  notes: NOTES,
  lower: (step) => lowerExecutor(step, "job"),
};

function lowerExecutor(step: Lowering, kind: Kind): Rows {
  const { xml } = step, input = step.input(), timeout = xml.child("wait_timeout");
  if (countOf(timeout)) throw timeout.unsupported("A time limit for the child");
  if (xml.flag("filenameInField")) throw xml.child("filenameInField").unsupported("Naming the child by a field");
  const group = groupOf(step, input), { rows, variables } = passed(step, input, kind);
  const withheld = rows.fields.slice(input.fields.length).map(({ name }) => plain(name));
  const resultFields = expectedFields(xml.all("result_rows_field"));
  const inherits = xml.flag("parameters/inherit_all_vars", "inherit_all_vars") !== false;
  const runs = step.add(`${kind}-executor`, rows, {
    file: childFileOf(step.file, xml, kind),
    group,
    variables,
    parametersFrom: inherits ? "project" : "none",
    parameterRow: kind === "transformation" && group && variables ? "last" : undefined,
    withhold: withheld.length > 0 ? withheld : undefined,
    fields: typesOf(resultFields),
  }, Object.values(EXECUTION));

  const send = (stem: string, make: () => Rows): void => {
    const target = xml.child(`${stem}_step`, `${stem}_transform`);
    if (step.readers.some((name) => name.toLowerCase() === target.text()?.toLowerCase())) step.send(target, make());
  };
  // Hops that are no output's target get no rows.
  step.send("", runs);
  const named = Object.entries(EXECUTION).flatMap(([tag, field]) => {
    const name = xml.text(`execution_${tag}_field`);
    return name ? [[field, name] as const] : [];
  });
  send("execution_result_target", () => named.length > 0 ? step.select(runs, named) : runs);
  send("result_rows_target", () => {
    const port = step.port(runs, "rows", resultFields);
    return resultFields.length > 0 ? port : step.discovered(step.add("pass", port, {}, []));
  });
  send("result_files_target", () => {
    const name = xml.text("result_files_file_name_field") ?? FILE_NAME.name;
    return step.select(step.port(runs, "files", [FILE_NAME]), [[FILE_NAME, name]]);
  });
  send("executors_output", () => step.select(step.port(runs, "input", rows.fields), input.fields));
  return runs;
}

function groupOf(step: Lowering, input: Rows): NativeOptions | undefined {
  const { xml } = step, rows = countOf(xml.child("group_size")) ?? -1, field = xml.child("group_field");
  if (typeof rows === "string" || rows >= 0) return rows === 1 ? undefined : { rows };
  if (field.text()) return { field: field.content.includes("${") ? settingOf(field) : step.field(input, field).name };
  const time = countOf(xml.child("group_time")) ?? 0;
  return typeof time === "string" || time > 0 ? { time } : { rows: 0 };
}

/** The child's variables, and the rows with a field of text for each that Kettle writes in a way of its own. */
function passed(step: Lowering, input: Rows, kind: Kind): { rows: Rows; variables?: NativeOptions } {
  const texts: [KettleField, string][] = [];
  const textOf = (field: KettleField, hasFallback: boolean): string => {
    const isPlain = field.type === "string"
      ? !hasFallback
      : kind === "transformation" && ["integer", "boolean", "decimal"].includes(field.type);
    if (isPlain) return field.name;
    const name = freeName(`${field.name} as text`, [...input.fields, ...texts.map(([each]) => each)]);
    const text = kind === "job" ? asText(field) : compatibleText(column(field), field);
    texts.push([{ ...TEXT, name }, hasFallback ? `CASE WHEN trim(${text}) <> '' THEN ${text} END` : text]);
    return name;
  };
  const listed = step.xml.all("parameters/variablemapping", "parameters/variable_mapping");
  const variables = listed.filter((xml) => xml.text("variable")).map((xml) => {
    const value = xml.text("input")?.trim() ? lenient(xml.required("input")) : undefined, name = xml.child("field");
    const takesField = name.text()?.trim() && (kind === "transformation" || value === undefined);
    const source = takesField
      ? { field: plain(textOf(step.field(input, name), !!value)), value }
      : { value: value ?? "" };
    return [xml.required("variable"), source] as const;
  });
  return { rows: step.calculate(input, texts), variables: variables.length > 0 ? orderedRecord(variables) : undefined };
}
