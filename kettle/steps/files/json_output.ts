import { orderedRecord } from "../../../engine/raw_options.ts";
import { asText, compatibleText } from "../../convert.ts";
import type { KettleField } from "../../fields.ts";
import { column, templateLiteral, valueOf } from "../../sql.ts";
import type { KettleStep, Lowering, Rows } from "../../step.ts";
import { hasVariables } from "../../text.ts";
import { asString, numbered, shown, spare } from "./reading.ts";
import { concatenation, fileOptions, WRITER_OPTIONS } from "./writing.ts";

export const jsonOutput: KettleStep = {
  ids: ["JsonOutput"],
  title: "JSON output",
  becomes: ["calculate", "group-by", "text-output"],
  notes: ["Compatibility mode, servlet output and variables in a key are refused.", "No rows give no file."],
  inert: [...WRITER_OPTIONS, "DoNotOpenNewFileInit", "append", "add_date", "add_time", "split", "haspartno"],
  lower(step) {
    const { xml } = step, input = step.input();
    const [givesValue, writes] = xml.child("operation_type")
      .choice({ outputvalue: [true, false], writetofile: [false, true], both: [true, true] }, [true, false]);
    const size = Math.max(0, xml.integer("nrRowsInBloc") ?? 0);
    const [json] = spare(input, asString({ name: "json" }));
    const wrapped = (items: string): string =>
      `'{' || ${quoted(templateLiteral(xml.text("jsonBloc") ?? ""))} || ':[' || ${items} || ']}'`;
    const [rows, number] = size > 1 || (size === 1 && writes) ? numbered(step, input, { start: 0 }) : [input];
    const object = objectOf(step, input);
    let blocks = size === 1 ? step.calculate(rows, [[json, wrapped(object)]]) : undefined, block = number;
    if (!blocks) {
      [block] = spare({ from: [], fields: [...rows.fields, json] }, { name: "block", type: "integer" });
      const marked = step.calculate(rows, [[block, number ? `${column(number)} / ${size}` : "0"]]);
      // Only a full block comes with the fields of its last row.
      const kept = input.fields.map((field) =>
        [field.name, `CASE WHEN count(*) = ${size} THEN last(${column(field)}) END`] as const
      );
      const aggregates = orderedRecord([...kept, [json.name, wrapped(`string_agg(${object}, ',')`)]]);
      blocks = step.add("group-by", marked, { by: [block.name], aggregates }, [block, ...input.fields, json]);
    }
    if (writes) {
      const options = fileOptions(xml, { part: size > 0 ? column(block!) : undefined });
      blocks = step.add(
        "text-output",
        blocks,
        { ...options, text: column(json), lineEnd: "", whenEmpty: "skip" },
        blocks.fields,
      );
    }
    return givesValue ? shown(step, blocks, [...input.fields, [json, xml.required("outputValue")]]) : input;
  },
};

function quoted(text: string): string {
  return `replace(json_quote(${text}), '/', '\\/')`;
}

function objectOf(step: Lowering, input: Rows): string {
  const members = new Map(
    step.xml.all("fields/field").map((element) => {
      const key = element.child("element");
      if (hasVariables(key.required())) throw key.unsupported("A variable in a key");
      return [key.required(), step.field(input, element.child("name"))];
    }),
  );
  const parts = inHashOrder([...members.keys()]).flatMap((key, i) => [
    [`${i > 0 ? "," : ""}${JSON.stringify(key).replaceAll("/", "\\/")}:`] as const,
    `COALESCE(${jsonValue(members.get(key)!)}, 'null')`,
  ]);
  return concatenation([["{"], ...parts, ["}"]]);
}

function jsonValue(field: KettleField): string {
  if (["boolean", "integer", "decimal"].includes(field.type)) return `CAST(${column(field)} AS string)`;
  if (field.type === "number") return compatibleText(column(field), field);
  return quoted(field.type === "string" ? valueOf(field) : asText(field));
}

/** Kettle writes the keys as a Java HashMap lists them. */
function inHashOrder(keys: readonly string[]): string[] {
  let buckets = 16;
  while (keys.length > 0.75 * buckets) buckets *= 2;
  const bucketOf = (key: string): number => {
    const hash = key.split("").reduce((hash, unit) => (Math.imul(hash, 31) + unit.charCodeAt(0)) | 0, 0);
    return (hash ^ (hash >>> 16)) & (buckets - 1);
  };
  return keys.toSorted((a, b) => bucketOf(a) - bucketOf(b));
}
