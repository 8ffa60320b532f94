import type { Element } from "../../element.ts";
import { declaredField, type KettleField } from "../../fields.ts";
import { column } from "../../sql.ts";
import type { Lowering, NativeOptions, Rows } from "../../step.ts";
import { plain } from "../../text.ts";
import { extraFacts, FACTS, type FileSource, type NamedFact, withFacts } from "./file_list.ts";
import { asString, filtered, type Named, numbered, shown, spare } from "./reading.ts";

/** The course that every step with a Files and a Fields tab takes: find the files, read them, number the rows. */
export class FileReader {
  readonly elements: Element[];
  /** Under the names that they have while being worked with. */
  readonly declared: KettleField[];
  readonly #facts: NamedFact[];
  readonly #hasName: boolean;
  #factFields: KettleField[] = [];

  /** @param input Its fields go before the declared ones. */
  constructor(readonly step: Lowering, readonly input: Rows | undefined, nameField: string | undefined) {
    this.elements = step.xml.all("fields/field");
    if (this.elements.length === 0) throw step.xml.invalid("It lists no fields");
    this.declared = spare(input, ...this.elements.map((element) => declaredField(element)));
    this.#hasName = nameField !== undefined;
    this.#facts = [...nameField ? [[nameField, FACTS.filename] as const] : [], ...extraFacts(step.xml)];
  }

  get needsPath(): boolean {
    return this.#facts.length > 0;
  }

  /** Fields to work with, named unlike the declared ones and those of the rows. */
  spare(rows: Rows | undefined, ...fields: KettleField[]): KettleField[] {
    return spare({ from: [], fields: [...rows?.fields ?? [], ...this.declared] }, ...fields);
  }

  /** The rows that name the files, with what is asked about each. */
  open(source: FileSource): Rows | undefined {
    if (!source.rows) return undefined;
    const { rows, fields } = withFacts(this.step, source, this.#facts, this.declared);
    this.#factFields = fields;
    return rows;
  }

  /** For text that comes from no file, of which nothing is known. */
  withoutFile(rows: Rows): Rows {
    this.#factFields = this.spare(rows, ...this.#facts.map(([name, [type]]) => ({ name, type })));
    return this.step.calculate(rows, this.#factFields.map((field) => [field, `CAST(NULL AS ${field.type})`]));
  }

  /** Adds each file's whole text. */
  wholeText(source: FileSource, options: NativeOptions): [Rows, KettleField] {
    const files = this.open(source), [text] = this.spare(files, asString({ name: "content" }));
    const all = { ...source.options, whole: true, columns: [text.name], ...options };
    return [this.step.add("text-input", files, all, [...files?.fields ?? [], text]), text];
  }

  /** Fills the fields that are marked to repeat. */
  repeated(rows: Rows, by: readonly KettleField[] = []): Rows {
    const fields = this.declared.filter((_, i) => this.elements[i].flag("repeat")).map(({ name }) => plain(name));
    const options = { fields, by: by.length > 0 ? by.map(({ name }) => plain(name)) : undefined };
    return fields.length > 0 ? this.step.add("fill-down", rows, options, rows.fields) : rows;
  }

  /** Before values are converted, since Kettle never looks at those past the limit. */
  limited(rows: Rows, limit = this.step.xml.integer("limit") ?? 0): Rows {
    if (limit <= 0) return rows;
    const [counted, count] = numbered(this.step, rows, {}, this.declared);
    return filtered(this.step, counted, `${column(count)} <= ${limit}`);
  }

  /** Puts out the fields in Kettle's order. */
  finish(rows: Rows, layout: Layout = {}): Rows {
    const { step } = this, { xml } = step;
    const { kept = this.input?.fields ?? [], beforeName = [], afterName = [], afterNumber = [] } = layout;
    const { numberName = xml.flag("rownum") ? xml.text("rownum_field") : undefined } = layout;
    let count: KettleField | undefined;
    if (numberName && !layout.number) [rows, count] = numbered(step, rows);
    const facts = this.#factFields.map((field, i): Named => [field, this.#facts[i][0]]);
    return shown(step, rows, [
      ...kept,
      ...this.declared.map((field, i): Named => [field, this.elements[i].required("name")]),
      ...beforeName,
      ...facts.splice(0, Number(this.#hasName)),
      ...afterName,
      ...numberName ? [[layout.number ?? count!, numberName] as const] : [],
      ...afterNumber,
      ...facts,
    ]);
  }
}

export interface Layout {
  readonly kept?: readonly KettleField[];
  readonly beforeName?: readonly Named[];
  readonly afterName?: readonly Named[];
  readonly afterNumber?: readonly Named[];
  readonly numberName?: string;
  /** In place of a count of all rows. */
  readonly number?: KettleField;
}

/** The name of the field for the file's name, as most of these steps write it. */
export function nameFieldOf(xml: Element): string | undefined {
  return xml.flag("include") ? xml.text("include_field") : undefined;
}

export function refuseErrorFiles(xml: Element): void {
  for (const kind of ["bad_line", "error_line", "line_number"]) {
    const folder = xml.child(`${kind}_files_destination_directory`);
    if (xml.flag("error_ignored") && folder.text()) throw folder.unsupported("Listing bad lines in files");
  }
}
