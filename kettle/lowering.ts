import { didYouMean, quoted } from "../engine/errors.ts";
import { columnType, type Field, fieldIndex } from "../engine/types.ts";
import type { TypeName } from "../wire/values.ts";
import { Builder } from "./builder.ts";
import type { Element } from "./element.ts";
import { appended, type KettleField } from "./fields.ts";
import type { Node } from "./graph.ts";
import { nullOf } from "./sql.ts";
import type { ErrorDetails, KettleFile, Lowering, Rows } from "./step.ts";

/** What is known, or for now assumed, of the fields that only compiling can tell. */
export interface Knowledge {
  /** By Kettle step. */
  readonly fields: ReadonlyMap<string, readonly Field[]>;
  /** The type of every field that is not known yet. */
  readonly assumed: TypeName;
}

/** One Kettle step's view of the file while it is lowered. */
export class StepLowering extends Builder implements Lowering {
  readonly xml: Element;
  readonly sources: readonly string[];
  readonly readers: readonly string[];
  readonly hasErrorHop: boolean;
  /** By reader, once `send` or `sendErrors` has been used. */
  readonly sent = new Map<Node, Rows[]>();
  hasTargets = false;
  honoursCopies = false;
  /** The rows whose fields are still to be discovered. */
  awaited?: Rows;
  mainInput?: Rows;
  readonly #unread: Set<Node>;

  /** @param isProvisional Some fields that reach it are not known yet. */
  constructor(
    readonly node: Node,
    readonly file: KettleFile,
    private readonly incoming: ReadonlyMap<Node, Rows>,
    private readonly knowledge: Knowledge,
    readonly isProvisional: boolean,
    taken: Set<string>,
  ) {
    super(node.label ?? node.name, taken);
    this.xml = node.xml;
    this.#unread = new Set(incoming.keys());
    this.sources = [...incoming.keys()].map(({ name }) => name);
    this.readers = node.readers.map(({ name }) => name);
    this.hasErrorHop = node.errors !== undefined;
  }

  inputFrom(source: Element | string): Rows {
    const name = typeof source === "string" ? source : source.required();
    const node = named([...this.incoming.keys()], name);
    if (!node) throw (typeof source === "string" ? this.xml : source).invalid(`No rows come from ${quoted(name)}`);
    this.#unread.delete(node);
    return this.incoming.get(node)!;
  }

  input(): Rows {
    return this.mainInput ??= this.#merged([...this.#unread]);
  }

  watched(): Rows[] {
    return this.node.watched.flatMap(({ main }) => main ?? []);
  }

  /** Whether it reads this step as a table, beside its main input. */
  readsAside(source: Node): boolean {
    return this.mainInput !== undefined && !this.#unread.has(source);
  }

  field(rows: Rows, given: Element | string, at = given as Element): KettleField {
    const name = typeof given === "string" ? given : given.required();
    const field = rows.fields[fieldIndex(rows.fields, name)];
    if (field) return field;
    if (this.isProvisional || this.awaited) return { name, type: this.knowledge.assumed };
    throw at.invalid(`There is no field ${quoted(name)}${didYouMean(name, rows.fields.map(({ name }) => name))}`);
  }

  copies(): number {
    this.honoursCopies = true;
    return this.xml.integer("copies") ?? 1;
  }

  discovered(rows: Rows, known: readonly KettleField[] = []): Rows {
    const found = this.knowledge.fields.get(this.name), { assumed } = this.knowledge;
    if (!found) return this.awaited = { from: rows.from, fields: [...known, unknownField(assumed)] };
    const fields = found.map((field) => {
      const type = columnType(field.type), declared = known[fieldIndex(known, field.name)];
      return { ...declared?.type === type && declared, name: field.name, type };
    });
    return { from: rows.from, fields };
  }

  send(target: Element | string, rows: Rows): void {
    this.hasTargets = true;
    const reader = named(this.node.readers, typeof target === "string" ? target : target.text() ?? "");
    if (reader) this.sendTo(reader, rows);
  }

  sendTo(reader: Node, rows: Rows): void {
    this.sent.set(reader, [...this.sent.get(reader) ?? [], rows]);
  }

  sendErrors(rows: Rows, kept: readonly KettleField[], details: ErrorDetails): void {
    if (!this.node.errors) return;
    const { reader, xml } = this.node.errors, none = "CAST(NULL AS string)";
    const wanted = [
      ["nr_valuename", "integer", details.count ?? "1"],
      ["descriptions_valuename", "string", details.description ?? none],
      ["fields_valuename", "string", details.fields ?? none],
      ["codes_valuename", "string", details.codes ?? none],
    ] as const;
    const asked = wanted.filter(([tag]) => xml.text(tag));
    const more = asked.map(([tag, type]) => ({ name: xml.required(tag), type }));
    const worked = appended(rows.fields, more).slice(rows.fields.length),
      shown = appended(kept, more).slice(kept.length);
    const withDetails = this.calculate(rows, worked.map((field, i) => [field, asked[i][2]]));
    this.sendTo(
      reader,
      this.select(withDetails, [...kept, ...worked.map((field, i) => [field, shown[i].name] as const)]),
    );
  }

  /** Kettle goes by position, and takes the names from whichever row comes first. A shorter row ends in NULLs. */
  #merged(nodes: readonly Node[]): Rows {
    if (nodes.length === 0) throw this.xml.invalid("No hop brings it rows to work on");
    const widthOf = (node: Node): number => this.incoming.get(node)!.fields.length;
    const widest = nodes.reduce((one, other) => !this.isProvisional && widthOf(other) > widthOf(one) ? other : one);
    const { fields } = this.incoming.get(widest)!;
    const aligned = nodes.map((node) => {
      const rows = this.incoming.get(node)!;
      if (this.isProvisional) return rows;
      const odd = rows.fields.findIndex(({ type }, i) => type !== fields[i].type);
      if (odd < 0) {
        const renamed = this.select(rows, rows.fields.map((field, i) => [field, fields[i].name]));
        return this.calculate(renamed, fields.slice(rows.fields.length).map((field) => [field, nullOf(field)]));
      }
      const which = `${quoted(widest.name)} and ${quoted(node.name)}`;
      const pair = [fields[odd], rows.fields[odd]].map(({ name, type }) => `${quoted(name)} (${type})`).join(" meets ");
      throw this.xml.invalid(`The rows from ${which} differ in the types of their fields: ${pair}`);
    });
    return { from: aligned.flatMap(({ from }) => from), fields };
  }
}

/** Stands for all that are not known, so that a step which lists its fields is seen to depend on them. */
export function unknownField(type: TypeName): KettleField {
  return { name: `unknown ${type} fields`, type };
}

function named(nodes: readonly Node[], name: string): Node | undefined {
  return nodes.find((node) => node.name.toLowerCase() === name.toLowerCase());
}
