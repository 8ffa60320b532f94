import { asText } from "../../convert.ts";
import { column } from "../../sql.ts";
import type { KettleStep, Lowering, Rows } from "../../step.ts";
import { plain } from "../../text.ts";
import {
  FACTS,
  fieldSource,
  LIST_OPTIONS,
  listed,
  listing,
  type NamedFact,
  type Paths,
  sortedBy,
  withFacts,
} from "./file_list.ts";
import { asString, filtered, type Named, numbered, pathIn, shown, spare } from "./reading.ts";

export const getFileNames: KettleStep = {
  ids: ["GetFileNames"],
  title: "Get file names",
  becomes: ["list-files", "file-info"],
  notes: ["Wildcards cannot look ahead or behind."],
  input: "optional",
  inert: [...LIST_OPTIONS, "isaddresult", "dynamic_include_subfolders"],
  lower(step) {
    const { xml } = step, input = xml.flag("filefield") ? step.input() : undefined;
    const include = xml.child("filter/filterfiletype")
      .choice({ all_files: "both", only_files: undefined, only_folders: "folders" }, "both");
    const [isLenient, raises] = [xml.flag("doNotFailIfNoFile"), xml.flag("raiseAnExceptionIfNoFile")];
    const needsOne = raises && !isLenient;
    const paths = input ? listedForRows(step, input, include, needsOne) : listed(step, { include, needsOne });
    const facts = Object.entries(FACTS);
    const known = withFacts(step, { ...paths, options: { fileField: paths.path.name, within: "/" } }, facts);
    const fields = [...input?.fields ?? [], ...known.fields.map((field, i): Named => [field, facts[i][0]])];
    const limit = xml.integer("limit") ?? 0, numberName = xml.flag("rownum") && xml.text("rownum_field");
    if (limit <= 0 && !numberName) return shown(step, known.rows, fields);
    const [rows, number] = numbered(step, known.rows);
    const kept = limit > 0 ? filtered(step, rows, `${column(number)} <= ${limit}`) : rows;
    return shown(step, kept, numberName ? [...fields, [number, numberName]] : fields);
  },
};

function listedForRows(step: Lowering, input: Rows, include?: string, needsOne?: boolean): Paths {
  const { xml } = step, recursive = xml.flag("dynamic_include_subfolders") || undefined;
  const [patternField, excludeField] = ["wildcard_Field", "exclude_wildcard_Field"].map((tag) =>
    xml.text(tag) && plain(step.field(input, xml.child(tag)).name)
  );
  const source = fieldSource(step, input, xml.child("filename_Field"));
  const named = filtered(step, source.rows, `${column(source.path)} <> ''`);
  const whenEmpty = needsOne ? "fail" : undefined;
  const options = {
    folderField: source.path.name,
    patternField,
    excludeField,
    recursive,
    include,
    required: false,
    whenEmpty,
  };
  if (!recursive) return listing(step, named, options);
  const [rows, turn] = numbered(step, named);
  return sortedBy(step, listing(step, rows, options), [turn]);
}

export const fileExists: KettleStep = {
  ids: ["FileExists"],
  title: "File exists",
  becomes: ["file-info"],
  perRow: true,
  inert: ["addresultfilenames"],
  lower(step) {
    const { xml } = step, input = step.input(), given = step.field(input, xml.child("filenamefield"));
    const [path] = spare(input, asString({ name: "file_path" })), isNamed = `${asText(given)} <> ''`;
    const rows = step.calculate(input, [[path, `CASE WHEN ${isNamed} THEN ${pathIn(given)} ELSE '.' END`]]);
    const typeName = xml.flag("includefiletype") && xml.text("filetypefieldname");
    const facts: NamedFact[] = [
      [xml.required("resultfieldname"), ["boolean", (info) => `(${isNamed}) IS TRUE AND ${info("exists")}`]],
    ];
    if (typeName) facts.push([typeName, ["string", (info) => `CASE WHEN ${isNamed} THEN ${FACTS.type[1](info)} END`]]);
    const known = withFacts(step, { rows, options: { fileField: path.name } }, facts);
    return shown(step, known.rows, [...input.fields, ...known.fields.map((field, i): Named => [field, facts[i][0]])]);
  },
};
