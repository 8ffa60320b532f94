// The Files tab, and the fields that tell which file a row came from.
import type { Element } from "../../element.ts";
import type { KettleField } from "../../fields.ts";
import { column } from "../../sql.ts";
import type { Lowering, NativeOptions, Rows } from "../../step.ts";
import { plain, templated } from "../../text.ts";
import { asString, localPath, pathIn, spare } from "./reading.ts";

/** A line of the Files tab. */
export interface FileEntry {
  readonly name: Element;
  readonly pattern?: string;
  readonly exclude?: string;
  readonly isRequired: boolean;
  readonly isRecursive: boolean;
}

/** Rows that each name a file. */
export interface Paths {
  readonly rows: Rows;
  readonly path: KettleField;
}

/** How a native step is told which files to read. Without `rows` it is one file. */
export interface FileSource extends Partial<Paths> {
  readonly options: NativeOptions;
}

/** Kettle writes each column of the tab as a run of equal tags, and Hop may also write an element for each line. */
export function entriesOf(xml: Element): FileEntry[] {
  const holders = xml.all("file/file", "files/file", "file/files", "file");
  return holders.flatMap((holder) =>
    holder.all("name", "filename").map((name, i) => {
      const at = (tag: string): Element | undefined => holder.all(tag)[i];
      const [pattern, exclude] = ["filemask", "exclude_filemask"].map((tag) => at(tag)?.text());
      return {
        name,
        pattern: pattern && templated(pattern),
        exclude: exclude && templated(exclude),
        isRequired: at("file_required")?.flag() ?? false,
        isRecursive: at("include_subfolders")?.flag() ?? false,
      };
    })
  ).filter(({ name }) => name.text()?.trim());
}

export const LIST_OPTIONS = ["file_required", "include_subfolders"];

/** A prefix for a native step's own fields, which none of these begins with. */
export function freePrefix(stem: string, fields: readonly KettleField[]): string {
  return fields.some(({ name }) => name.toLowerCase().startsWith(stem)) ? freePrefix(`_${stem}`, fields) : stem;
}

/** Adds a `list-files`, and keeps only the path of what it adds. */
export function listing(step: Lowering, input: Rows | undefined, options: NativeOptions): Paths {
  const before = input?.fields ?? [],
    prefix = freePrefix("listed_", before),
    path = asString({ name: `${prefix}path` });
  const all = [...before, asString({ name: `${prefix}name` }), path];
  const listed = step.add("list-files", input, { ...options, orFile: true, prefix }, all);
  return { rows: step.select(listed, [...before, path]), path };
}

export function sortedBy(step: Lowering, { rows, path }: Paths, first: readonly KettleField[] = []): Paths {
  return { rows: step.add("sort", rows, { by: [...first, path].map(({ name }) => plain(name)) }, rows.fields), path };
}

export interface Listing {
  readonly needsOne?: boolean;
  /** A required file that is missing is passed over. */
  readonly isForgiving?: boolean;
  readonly include?: string;
}

export function listed(step: Lowering, { needsOne, isForgiving, include }: Listing = {}): Paths {
  const entries = entriesOf(step.xml);
  if (entries.length === 0) throw step.xml.invalid("It names no file");
  const lists = entries.map(({ name, pattern, exclude, isRequired, isRecursive }) => {
    const mustFind = (isRequired && !isForgiving) || (needsOne && entries.length === 1);
    return listing(step, undefined, {
      folder: localPath(name),
      pattern,
      exclude,
      recursive: isRecursive || undefined,
      include,
      required: false,
      whenEmpty: mustFind ? "fail" : undefined,
    });
  });
  const joined = ([first, ...others]: Paths[]): Paths => {
    if (others.length === 0) return first;
    return { ...first, rows: step.add("union", [first, ...others].map(({ rows }) => rows), {}, first.rows.fields) };
  };
  // After each folder, Kettle sorts all that it has so far.
  const sorted = 1 + entries.findLastIndex(({ pattern, exclude, isRecursive }) => pattern || exclude || isRecursive);
  if (sorted === 0 || (sorted === 1 && !entries[0].isRecursive)) return joined(lists);
  return joined([sortedBy(step, joined(lists.slice(0, sorted))), ...lists.slice(sorted)]);
}

/** The files on the tab. With `needsPath`, even a single one comes as a row. */
export function listedSource(step: Lowering, needsPath: boolean, options: Listing = {}): FileSource {
  const [only, ...others] = entriesOf(step.xml);
  // Without an extension, it may well be a folder.
  const isOneFile = only && others.length === 0 && !only.pattern && /\.\w+$/.test(localPath(only.name));
  if (isOneFile && !needsPath) {
    const isRequired = (only.isRequired && !options.isForgiving) || options.needsOne;
    return { options: { file: localPath(only.name), required: isRequired ? undefined : false } };
  }
  const paths = listed(step, options);
  // The author chose these files, so they may be anywhere.
  return { ...paths, options: { fileField: paths.path.name, within: "/" } };
}

/** The files that a field names. The rows keep only the fields `kept`. */
export function fieldSource(
  step: Lowering,
  input: Rows,
  name: Element,
  kept = input.fields,
  changed = (sql: string): string => sql,
): FileSource & Paths {
  const [path] = spare(input, asString({ name: "file_path" }));
  const rows = step.select(step.calculate(input, [[path, changed(pathIn(step.field(input, name)))]]), [...kept, path]);
  return { rows, path, options: { fileField: path.name } };
}

export type Fact = readonly [type: KettleField["type"], sql: (info: (name: string) => string) => string];

export const FACTS = {
  filename: ["string", (info) => info("path")],
  short_filename: ["string", (info) => info("name")],
  path: ["string", (info) => info("folder")],
  type: ["string", (info) => `CASE ${info("is_folder")} WHEN TRUE THEN 'folder' WHEN FALSE THEN 'file' END`],
  exists: ["boolean", (info) => info("exists")],
  ishidden: ["boolean", (info) => `starts_with(${info("name")}, '.')`],
  isreadable: ["boolean", (info) => info("is_readable")],
  iswriteable: ["boolean", (info) => info("is_writable")],
  lastmodifiedtime: ["timestamp", (info) => info("modified")],
  size: ["integer", (info) => info("size")],
  extension: ["string", (info) => info("extension")],
  uri: ["string", (info) => `'file://' || ${info("path")}`],
  rooturi: ["string", () => "'file:///'"],
} as const satisfies Record<string, Fact>;

const EXTRA_FACTS: Readonly<Record<string, Fact>> = {
  shortFileFieldName: FACTS.short_filename,
  extensionFieldName: FACTS.extension,
  pathFieldName: FACTS.path,
  sizeFieldName: FACTS.size,
  hiddenFieldName: FACTS.ishidden,
  lastModificationTimeFieldName: FACTS.lastmodifiedtime,
  uriNameFieldName: FACTS.uri,
  rootUriNameFieldName: FACTS.rooturi,
};

export type NamedFact = readonly [name: string, fact: Fact];

/** Those of the tab Additional output fields. */
export function extraFacts(xml: Element): NamedFact[] {
  return Object.entries(EXTRA_FACTS).flatMap(([tag, fact]) => {
    const name = xml.text(tag);
    return name?.trim() ? [[name, fact] as const] : [];
  });
}

/** Adds a field for each fact, under a spare name that none of `avoided` has. */
export function withFacts(
  step: Lowering,
  { rows, options }: FileSource,
  facts: readonly NamedFact[],
  avoided: readonly KettleField[] = [],
): { rows: Rows; fields: KettleField[] } {
  const before = rows!.fields, taken = [...before, ...avoided];
  const fields = spare({ from: [], fields: taken }, ...facts.map(([name, [type]]) => ({ name, type })));
  if (facts.length === 0) return { rows: rows!, fields };
  const prefix = freePrefix("info_", [...taken, ...fields]),
    info = (name: string): string => column({ name: prefix + name });
  const known = step.add("file-info", rows, { ...options, prefix }, [...before, asString({ name: `${prefix}path` })]);
  const worked = step.calculate(known, fields.map((field, i) => [field, facts[i][1][1](info)]));
  return { rows: step.select(worked, [...before, ...fields]), fields };
}
