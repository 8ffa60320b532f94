import { type Column, valueAt } from "../column.ts";
import type { Use } from "../functions/declaration.ts";
import { isObjectType, type Type, type Value } from "../types.ts";

/** Code for a value in the current row. NULL is a flag of its own so that doubles are never boxed. */
export interface Operand {
  /** Meaningless, and perhaps unsafe to evaluate, when NULL. */
  readonly value: string;
  readonly isNull: string;
}

export const NEVER = "false";

/** Code for whether any of the operands is NULL. */
export function anyNull(operands: readonly Operand[]): string {
  const tests = operands.map(({ isNull }) => isNull).filter((test) => test !== NEVER);
  return tests.length === 0 ? NEVER : `(${tests.join(" || ")})`;
}

/** Whether there are enough rows for each of the column's codes that work done once per code pays. */
export function repeatsCodes(column: Column, count: number): boolean {
  return column.encoding === "dictionary" && column.dictionary.length * 2 <= count;
}

/** A variable starts with a value of its own kind, which lets the engine keep it in a register. */
export function zeroCode(type: Type): string {
  if (type === "boolean") return "false";
  if (type === "string") return '""';
  return isObjectType(type) ? "null" : "0";
}

/**
 * Collects the source of one loop over selected rows, for columns of one shape. In scope are `row`, its `position`
 * among the `count` selected, `evaluation`, and the caller's `target`. Users' values enter only through `use`.
 */
export class LoopWriter {
  readonly constants: unknown[] = [];
  readonly #before: string[] = [];
  readonly #body: string[] = [];
  readonly #after: string[] = [];
  readonly #columnOperands = new Map<number, Operand>();
  #names = 0;

  constructor(readonly columns: readonly Column[], readonly count: number) {}

  readonly use: Use = (constant) => this.once(`constants[${this.constants.push(constant) - 1}]`);

  name(): string {
    return `v${this.#names++}`;
  }

  /** Names a value that is worked out before the loop. */
  once(code: string): string {
    const name = this.name();
    this.before(`const ${name} = ${code};`);
    return name;
  }

  /** Names a value that is worked out here, for each row. */
  bind(code: string): string {
    const name = this.name();
    this.line(`const ${name} = ${code};`);
    return name;
  }

  before(code: string): void {
    this.#before.push(code);
  }

  line(code: string): void {
    this.#body.push(code);
  }

  after(code: string): void {
    this.#after.push(code);
  }

  literal(type: Type, value: Value): Operand {
    if (value === null) return { value: zeroCode(type), isNull: "true" };
    const name = this.use(value);
    return { value: typeof value === "number" ? this.once(`+${name}`) : name, isNull: NEVER };
  }

  column(index: number): Operand {
    let operand = this.#columnOperands.get(index);
    if (!operand) {
      const column = this.columns[index], source = `columns[${index}]`;
      const isNull = column.nulls ? `(${this.once(`${source}.nulls`)}[row] !== 0)` : NEVER;
      this.#columnOperands.set(index, operand = { value: this.#read(column, source), isNull });
    }
    return operand;
  }

  #read(column: Column, source: string): string {
    switch (column.encoding) {
      case "flat": {
        // Naming the kind of array gives each kind its own source, and so its own optimised code.
        const values = this.once(`${source}.values /* ${column.values.constructor.name} */`);
        return column.type === "boolean" ? `(${values}[row] === 1)` : `${values}[row]`;
      }
      case "dictionary":
        return `${this.once(`${source}.dictionary`)}[${this.once(`${source}.codes`)}[row]]`;
      case "bytes":
        return `${this.use(valueAt)}(${source}, row)`;
    }
  }

  source(): string {
    return [
      '"use strict";',
      this.#before.join("\n"),
      "for (let position = 0; position < count; position++) {",
      "const row = rows[position];",
      this.#body.join("\n"),
      "}",
      this.#after.join("\n"),
    ].join("\n");
  }
}
