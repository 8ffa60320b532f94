// What the database steps have in common.
import { attributeOf, connectionOf, countOf, settingOf } from "../../connections.ts";
import type { Element } from "../../element.ts";
import { appended, type KettleField } from "../../fields.ts";
import { column } from "../../sql.ts";
import type { KettleFile, Lowering, NativeOptions, Rows } from "../../step.ts";
import { hasVariables, plain, templated } from "../../text.ts";

/** The steps that may look at a table, themselves or through a child. */
/** Or leads to another file, whose steps may. */
const LOOKS_AT_TABLES = /^(TableInput|DB(Lookup|Join)|\w+Executor|(Simple)?Mapping|MappingOutput)$/i;

const OPERATORS = {
  "=": "=",
  "= ~NULL": "is not distinct from",
  "<>": "<>",
  "<": "<",
  "<=": "<=",
  ">": ">",
  ">=": ">=",
  "LIKE": "like",
  "BETWEEN": "between",
  "IS NULL": "is null",
  "IS NOT NULL": "is not null",
};

export const COMMIT_NOTE =
  "The commit size is not used: a run is one transaction, unless a later step reads a database.";

/** The options `sql` and `variables`, for a text in which Kettle replaces variables only if it `expands`. */
export function statementOptions(text: string, expands = false): NativeOptions {
  return {
    sql: expands ? templated(text) : plain(text),
    variables: expands && hasVariables(text) ? "paste" : undefined,
  };
}

export function limitOf(element: Element): number | string | undefined {
  const limit = countOf(element);
  return typeof limit === "number" && limit <= 0 ? undefined : limit;
}

/** The connection, and how Kettle sends values along it. */
export function sendingOptions({ file, xml }: Lowering): NativeOptions {
  const name = xml.child("connection"), booleans = attributeOf(file, name, "SUPPORTS_BOOLEAN_DATA_TYPE");
  return { connection: connectionOf(file, name), emptyAsNull: true, yesNo: booleans && !booleans.flag() || undefined };
}

/** `holder` has the elements `schema` and `table`. */
export function tableOptions(step: Lowering, holder: Element): NativeOptions {
  const attribute = (code: string): Element | undefined => attributeOf(step.file, step.xml.child("connection"), code);
  const cased = (name: string | undefined): string | undefined => {
    if (name === undefined || hasVariables(name)) return name;
    if (attribute("FORCE_IDENTIFIERS_TO_LOWERCASE")?.flag()) return name.toLowerCase();
    return attribute("FORCE_IDENTIFIERS_TO_UPPERCASE")?.flag() ? name.toUpperCase() : name;
  };
  const preferred = attribute("PREFERRED_SCHEMA_NAME"), { connection, ...sending } = sendingOptions(step);
  const schema = cased(settingOf(holder.child("schema")) ?? (preferred && settingOf(preferred)));
  const table = cased(templated(holder.required("table").trim()));
  const mayFold = /[A-Z"`$%]/.test(`${schema ?? ""}${table}`) && !attribute("QUOTE_ALL_FIELDS")?.flag();
  return { connection, schema, table, foldCase: mayFold || undefined, ...sending };
}

/** Kettle commits as it goes, which shows only where a later step reads a database. */
export function commitOption({ file, xml }: Lowering): NativeOptions {
  const isOneTransaction = file.root.flag("info/unique_connections");
  return { commit: !isOneTransaction && isReadAfter(file, xml.required("name")) ? "batch" : undefined };
}

function isReadAfter({ root }: KettleFile, name: string): boolean {
  const steps = root.all("step", "transform"), later = new Set([name]);
  const links = [
    ...root.all("order/hop").filter((hop) => hop.flag("enabled") !== false)
      .map((hop) => [hop.text("from"), hop.text("to")]),
    ...steps.flatMap((step) =>
      step.all("steps/step/name", "transforms/transform/name").map((awaited) => [awaited.content, step.text("name")])
    ),
  ];
  for (const each of later) for (const [from, to] of links) if (from === each && to) later.add(to);
  return steps.some((step) => later.has(step.required("name")) && LOOKS_AT_TABLES.test(step.text("type") ?? ""));
}

/** The rows of a writer, which rounds a Number to its precision as it sends it. */
export class Sending {
  readonly input: Rows;
  readonly #rounded = new Map<KettleField, KettleField>();

  constructor(private readonly step: Lowering) {
    this.input = step.input();
  }

  get rounds(): boolean {
    return this.#rounded.size > 0;
  }

  /** The name of the field that holds what is sent for this one. */
  nameOf(given: Element | KettleField): string {
    const field = "tag" in given ? this.step.field(this.input, given) : given;
    if (field.type !== "number" || field.precision === undefined) return plain(field.name);
    if (!this.#rounded.has(field)) {
      const taken = [...this.input.fields, ...this.#rounded.values()];
      this.#rounded.set(field, appended(taken, [{ name: `${field.name}_rounded`, type: "number" }]).at(-1)!);
    }
    return plain(this.#rounded.get(field)!.name);
  }

  /** Adds the native step, and gives its own rows and those that go on. */
  add(type: string, options: NativeOptions, added: readonly KettleField[] = []): { own: Rows; rows: Rows } {
    const { step, input } = this;
    const ready = step.calculate(
      input,
      Array.from(this.#rounded, ([field, as]) => [as, `round_by(${column(field)}, ${field.precision}, 'half_even')`]),
    );
    const own = step.add(type, ready, options, [...ready.fields, ...added]);
    return { own, rows: step.select(own, [...input.fields, ...added]) };
  }
}

/** The option `where`, from a step's `lookup`. */
export function whereOf(lookup: Element, nameOf: (field: Element) => string): NativeOptions[] {
  if (lookup.all("key").length === 0) throw lookup.invalid("It names no key to look up by");
  return lookup.all("key").flatMap((key): NativeOptions[] => {
    const column = plain(key.required("field")), operator = key.child("condition").choice(OPERATORS, "=");
    if (/null$/.test(operator)) return [{ column, operator }];
    const field = nameOf(key.child("name"));
    if (operator !== "between") return [{ column, operator: operator === "=" ? undefined : operator, field }];
    return [{ column, operator: ">=", field }, { column, operator: "<=", field: nameOf(key.child("name2")) }];
  });
}
