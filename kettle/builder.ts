import type { Hop } from "../engine/definition.ts";
import { orderedRecord } from "../engine/raw_options.ts";
import { fieldIndex } from "../engine/types.ts";
import type { KettleField } from "./fields.ts";
import type { NativeOptions, Rows } from "./step.ts";
import { plain } from "./text.ts";

/** Shared by every hop to it, so that it can still be renamed. */
interface NativeStep {
  name: string;
  readonly type: string;
  readonly from: readonly Hop[];
  readonly options: NativeOptions;
  readonly input?: Rows;
}

/** Collects the native steps that one Kettle step becomes. */
export class Builder {
  readonly added: NativeStep[] = [];

  /** `taken` has the names in the whole file, in lower case. */
  constructor(readonly name: string, private readonly taken: Set<string>) {}

  add(
    type: string,
    from: Rows | readonly Rows[] | undefined,
    options: NativeOptions,
    fields: readonly KettleField[],
  ): Rows {
    const input = from && "fields" in from ? from : undefined;
    const hops = from && !("fields" in from) ? from.map((rows) => this.hop(rows)) : input?.from ?? [];
    const step: NativeStep = { name: this.#freeName(), type, from: hops, options, input };
    this.added.push(step);
    return { from: [hopTo(() => step.name)], fields };
  }

  calculate(rows: Rows, results: readonly (readonly [KettleField, string])[]): Rows {
    if (results.length === 0) return rows;
    // A name can stand only once in a map.
    const repeat = results.findIndex(([{ name }], i) => fieldIndex(results.slice(0, i).map(([f]) => f), name) >= 0);
    if (repeat >= 0) return this.calculate(this.calculate(rows, results.slice(0, repeat)), results.slice(repeat));
    const fields = [...rows.fields];
    for (const [field] of results) {
      const at = fieldIndex(fields, field.name);
      if (at < 0) fields.push(field);
      else fields[at] = { ...field, name: fields[at].name };
    }
    return this.add(
      "calculate",
      rows,
      { fields: orderedRecord(results.map(([{ name }, sql]) => [name, sql])) },
      fields,
    );
  }

  select(rows: Rows, chosen: readonly (KettleField | readonly [KettleField, string])[]): Rows {
    const pairs = chosen.map((each) => "name" in each ? [each, each.name] as const : each);
    const fields = pairs.map(([field, name]) => ({ ...field, name }));
    const changesNothing = pairs.length === rows.fields.length &&
      pairs.every(([field, name], i) => field.name === name && name === rows.fields[i].name);
    if (changesNothing) return { from: rows.from, fields };
    const list = pairs.map(([{ name }, as]) => name === as ? plain(name) : { field: plain(name), as: plain(as) });
    return this.add("select", rows, { fields: list }, fields);
  }

  port({ from: [hop], fields: own }: Rows, port: string, fields: readonly KettleField[] = own): Rows {
    return { from: [hopTo(() => hop.step, port)], fields };
  }

  hop(rows: Rows): Hop {
    return (rows.from.length === 1 ? rows : this.add("pass", rows, {}, rows.fields)).from[0];
  }

  /** Gives the Kettle step's own name to the native step that puts out these rows, so that services can name it. */
  named(rows: Rows): Rows {
    const [{ step, port }, ...others] = rows.from;
    const own = port === undefined && others.length === 0 && this.added.find(({ name }) => name === step);
    if (!own) return this.named(this.add("pass", rows, {}, rows.fields));
    own.name = this.name;
    return rows;
  }

  #freeName(): string {
    for (let count = 1;; count++) {
      const name = `${this.name} (${count})`;
      if (this.taken.has(name.toLowerCase())) continue;
      this.taken.add(name.toLowerCase());
      return name;
    }
  }
}

function hopTo(name: () => string, port?: string): Hop {
  return {
    get step(): string {
      return name();
    },
    port,
  };
}

/** As a YAML file has it. */
export function writtenStep({ name, type, from, options }: NativeStep): Record<string, unknown> {
  const hops = from.map(({ step, port }) => port === undefined ? step : { step, port });
  return { name, type, from: hops.length === 1 ? hops[0] : hops, ...options };
}
