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

const UNROLLED_ROWS = 8, MAX_UNROLLED_LENGTH = 400;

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
 *
 * V8 moves the checks on arrays out of a loop only if every branch in it has run, so one rare case can double a loop's
 * time. A loop that has any is written twice: a quick one for usual rows, and a full one from the first that is not.
 */
export class LoopWriter {
  readonly constants: unknown[] = [];
  readonly #before: string[] = [];
  readonly #body: string[] = [];
  readonly #quickBody: string[] = [];
  readonly #after: string[] = [];
  readonly #columnOperands = new Map<number, Operand>();
  #names = 0;
  #assumes = false;
  #unrolls = false;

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
  bind(code: string, quickCode: string = code): string {
    const name = this.name();
    this.line(`const ${name} = ${code};`, `const ${name} = ${quickCode};`);
    return name;
  }

  before(code: string): void {
    this.#before.push(code);
  }

  /** `quickCode` stands in for `code` in the quick loop. */
  line(code: string, quickCode: string = code): void {
    this.#body.push(code);
    this.#quickBody.push(quickCode);
  }

  /** Like `bind`, for a value that only the quick loop uses. */
  bindQuick(code: string): string {
    return this.bind("0", code);
  }

  /** Ends the quick loop unless the test holds. The full loop does the row again, so nothing may have been stored yet. */
  assume(test: string): void {
    this.#assumes = true;
    this.line("", `if (!(${test})) break quick;`);
  }

  /** Asks for several rows in each round, if the body is short. It must not `continue`. */
  unroll(): void {
    this.#unrolls = true;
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

  /** `whole` says that every row of the batch is selected. */
  source(whole: boolean): string {
    const row = `const row = ${whole ? "position" : "rows[position]"};`;
    const [full, quick] = [this.#body, this.#quickBody].map((body) => `{\n${row}\n${body.join("\n")}\n}`);
    const first = this.#unrolls && quick.length <= MAX_UNROLLED_LENGTH
      ? `quick: while (position < count - ${UNROLLED_ROWS - 1}) { ${
        `${quick} position = position + 1 | 0;`.repeat(UNROLLED_ROWS)
      } }`
      : this.#assumes
      ? `quick: for (; position < count; position++) ${quick}`
      : "";
    return [
      '"use strict"; count |= 0; let position = 0;',
      this.#before.join("\n"),
      first,
      // Without the `if`, a full loop that has never run would slow the quick one.
      `if (position < count) for (; position < count; position++) ${full}`,
      this.#after.join("\n"),
    ].join("\n");
  }
}
