import { allocateValues } from "../column.ts";
import type { Expression } from "../expression.ts";
import { raiseFailure } from "../failure.ts";
import { compareCode } from "../functions/comparison.ts";
import { exactOverload } from "../functions/declaration.ts";
import { overloadsOf } from "../functions/mod.ts";
import { checkLength, MAX_GROWTH_PER_BATCH, refuseGrowth } from "../functions/text_size.ts";
import type { Type } from "../types.ts";
import { hashKey } from "../values/compare.ts";
import { converter } from "../values/convert.ts";
import { anyNull, type LoopWriter, NEVER, type Operand, repeatsCodes, zeroCode } from "./loop_writer.ts";
import { traitsOf } from "./traits.ts";

type Of<Kind> = Expression & { kind: Kind };

/** An IN list with more literals than this is looked up in a set. */
const MAX_COMPARED_LITERALS = 6;
/** Results up to this length do not count toward the limits on text. */
const SHORT_RESULT = 256;

/** Writes the statements that evaluate an expression for the current row. */
export function writeExpression(writer: LoopWriter, expression: Expression): Operand {
  return new ExpressionWriter(writer).write(expression);
}

// Lists become a run of statements in one labelled block, never a nest, so their length is not limited by the stack.
class ExpressionWriter {
  #remembering = false;
  #growth: string | undefined;

  constructor(readonly out: LoopWriter) {}

  write(expression: Expression): Operand {
    if (this.#remembering || expression.kind === "column" || expression.kind === "literal") {
      return this.#node(expression);
    }
    const { reads, volatile } = traitsOf(expression);
    if (volatile || reads === "several") return this.#node(expression);
    if (reads === "none") return this.#constant(expression);
    return repeatsCodes(this.out.columns[reads], this.out.count)
      ? this.#perCode(expression, reads)
      : this.#node(expression);
  }

  /** Evaluated when a row first needs it, so that it fails only if one does. */
  #constant(expression: Expression): Operand {
    const { out } = this;
    const known = out.name(), value = out.name(), isNull = out.name();
    out.before(`let ${known} = false, ${value} = ${zeroCode(expression.type)}, ${isNull} = true;`);
    out.line(`if (!${known}) { ${known} = true;`);
    const result = this.#remembered(expression);
    this.#assign({ value, isNull }, result);
    out.line("}");
    return { value, isNull: result.isNull === NEVER ? NEVER : isNull };
  }

  /** Evaluated when a row first has each code. A slot's state is 0 until then, 1 for a value and 2 for NULL. */
  #perCode(expression: Expression, index: number): Operand {
    const { out } = this, { type } = expression;
    const nullSlot = out.once(`columns[${index}].dictionary.length`),
      states = out.once(`new Uint8Array(${nullSlot} + 1)`);
    const values = out.once(
      type === "integer" || type === "timestamp"
        ? `new Array(${nullSlot} + 1).fill(0)`
        : `${out.use(allocateValues)}(${out.use(type)}, ${nullSlot} + 1)`,
    );
    const slot = out.bind(`${out.column(index).isNull} ? ${nullSlot} : ${out.once(`columns[${index}].codes`)}[row]`);
    out.line(`if (${states}[${slot}] === 0) {`);
    const result = this.#remembered(expression);
    out.line(`if (${result.isNull}) ${states}[${slot}] = 2;`);
    out.line(`else { ${values}[${slot}] = ${result.value}; ${states}[${slot}] = 1; } }`);
    return {
      value: type === "boolean" ? `(${values}[${slot}] === 1)` : `${values}[${slot}]`,
      isNull: result.isNull === NEVER ? NEVER : `(${states}[${slot}] === 2)`,
    };
  }

  #remembered(expression: Expression): Operand {
    this.#remembering = true;
    const result = this.#node(expression);
    this.#remembering = false;
    return result;
  }

  #node(expression: Expression): Operand {
    switch (expression.kind) {
      case "column":
        return this.out.column(expression.index);
      case "literal":
        return this.out.literal(expression.type, expression.value);
      case "outer": {
        const value = this.out.once(`evaluation.outer[${expression.slot}]`);
        return { value, isNull: `(${value} === null)` };
      }
      case "fail": {
        const raise = this.out.use(raiseFailure);
        return this.#strict(expression.type, [this.write(expression.operand)], ([text]) => `${raise}(${text})`);
      }
      case "call":
        return this.#call(expression);
      case "cast":
        return this.#cast(expression);
      case "and":
      case "or":
        return this.#logic(expression.kind === "or", expression.operands.map((operand) => () => this.write(operand)));
      case "is-null":
        return { value: this.write(expression.operand).isNull, isNull: NEVER };
      case "in":
        return this.#in(expression);
      case "coalesce":
        return this.#coalesce(expression);
      case "case":
        return this.#case(expression);
    }
  }

  /** A result that starts as NULL. */
  #variable(type: Type): Operand {
    const value = this.out.name(), isNull = this.out.name();
    this.out.line(`let ${value} = ${zeroCode(type)}, ${isNull} = true;`);
    return { value, isNull };
  }

  #assign(variable: Operand, { value, isNull }: Operand): void {
    this.out.line(`if (!${isNull}) { ${variable.value} = ${value}; ${variable.isNull} = false; }`);
  }

  /** Applies `code` to the operands' values, unless one is NULL. */
  #strict(type: Type, operands: readonly Operand[], code: (values: string[]) => string): Operand {
    const { out } = this;
    const apply = (): string => code(operands.map(({ value }) => out.bind(value)));
    const isNull = anyNull(operands);
    if (isNull === NEVER) return { value: out.bind(apply()), isNull };
    const result = this.#variable(type);
    out.line(`if (!${isNull}) {`);
    out.line(`${result.value} = ${apply()}; ${result.isNull} = false; }`);
    return result;
  }

  #call({ name, type, operands }: Of<"call">): Operand {
    const { out } = this;
    const types = operands.map((operand) => operand.type);
    const overload = exactOverload(name, overloadsOf(name), types);
    const inputs = operands.map((operand) => this.write(operand));
    // The name is one of ours by now. It keeps different helpers from sharing one call site.
    out.line(`// ${name}(${types})`);
    const code = (values: string[]): string => {
      const result = overload.code(values, out.use, types);
      // What is remembered is marked as known first, so its row cannot be done again.
      if (overload.usual && !this.#remembering) {
        const { test, value } = overload.usual(values);
        out.assume(test);
        return out.bind(result, value);
      }
      return overload.grows ? this.#limited(out.bind(result), values.filter((_, i) => types[i] === type)) : result;
    };
    const { value, isNull } = overload.acceptsNull
      ? {
        value: out.bind(code(inputs.map(({ value, isNull }) => out.bind(`${isNull} ? null : ${value}`)))),
        isNull: NEVER,
      }
      : this.#strict(type, inputs, code);
    return { value, isNull: overload.givesNull ? `(${isNull} || ${value} === null)` : isNull };
  }

  /** Checks a result's length, and how much longer than their operands the loop's results have been in all. */
  #limited(result: string, operands: readonly string[]): string {
    const { out } = this;
    if (!this.#growth) out.before(`let ${this.#growth = out.name()} = 0;`);
    out.line(
      `if (${result} !== null && ${result}.length > ${SHORT_RESULT}) { ${out.use(checkLength)}(${result}.length);`,
    );
    const longest = `Math.max(0, ${operands.map((operand) => `${operand}?.length ?? 0`).join(", ")})`;
    out.line(
      `if ((${this.#growth} += ${result}.length - ${longest}) > ${MAX_GROWTH_PER_BATCH}) ${out.use(refuseGrowth)}(); }`,
    );
    return result;
  }

  #cast({ type, operand, format, separators }: Of<"cast">): Operand {
    const input = this.write(operand);
    if (operand.type === "integer" && type === "number") {
      return this.#strict(type, [input], ([value]) => `Number(${value})`);
    }
    const convert = this.out.use(converter(operand.type, type, format, separators));
    return this.#strict(type, [input], ([value]) => `${convert}(${value}, evaluation.timeZone)`);
  }

  /** OR when `decisive` is true, AND when it is false. */
  #logic(decisive: boolean, terms: readonly (() => Operand)[]): Operand {
    const { out } = this;
    const value = out.name(), isNull = out.name(), block = out.name();
    let nullable = false;
    out.line(`let ${value} = ${!decisive}, ${isNull} = false; ${block}: {`);
    for (const write of terms) {
      out.line("{");
      const term = write();
      nullable ||= term.isNull !== NEVER;
      out.line(`if (${term.isNull}) ${isNull} = true;`);
      out.line(
        `else if (${term.value} === ${decisive}) { ${value} = ${decisive}; ${isNull} = false; break ${block}; } }`,
      );
    }
    out.line("}");
    return { value, isNull: nullable ? isNull : NEVER };
  }

  #in({ operand, list }: Of<"in">): Operand {
    const { out } = this, { type } = operand;
    const subject = this.write(operand);
    const equals = (item: Expression) => (): Operand =>
      this.#strict("boolean", [subject, this.write(item)], ([a, b]) => compareCode(type, a, "===", b, out.use));
    const literals = list.flatMap((item) => item.kind === "literal" && item.value !== null ? [item.value] : []);
    if (literals.length <= MAX_COMPARED_LITERALS) return this.#logic(true, list.map(equals));
    const key = hashKey(type), members = out.use(new Set(literals.map((value) => key(value))));
    return this.#logic(true, [
      () => this.#strict("boolean", [subject], ([value]) => `${members}.has(${out.use(key)}(${value}))`),
      ...list.filter((item) => item.kind !== "literal" || item.value === null).map(equals),
    ]);
  }

  #coalesce({ type, operands }: Of<"coalesce">): Operand {
    const result = this.#variable(type), block = this.out.name();
    this.out.line(`${block}: {`);
    for (const operand of operands) {
      this.out.line("{");
      this.#assign(result, this.write(operand));
      this.out.line(`if (!${result.isNull}) break ${block}; }`);
    }
    this.out.line("}");
    return result;
  }

  #case({ type, branches, otherwise }: Of<"case">): Operand {
    const numbers = [otherwise, branches[0]?.then].map((each) => each?.kind === "literal" ? each.value : undefined);
    if (branches.length === 1 && numbers.every((value) => typeof value === "number")) {
      // As in counting by a condition. Looking the result up leaves no branch to mispredict.
      const { value, isNull } = this.write(branches[0].when);
      return {
        value: this.out.bind(`${this.out.use(new Float64Array(numbers))}[+(!${isNull} && ${value})]`),
        isNull: NEVER,
      };
    }
    const result = this.#variable(type), block = this.out.name();
    this.out.line(`${block}: {`);
    for (const { when, then } of branches) {
      this.out.line("{");
      const condition = this.write(when);
      this.out.line(`if (!${condition.isNull} && ${condition.value}) {`);
      this.#assign(result, this.write(then));
      this.out.line(`break ${block}; } }`);
    }
    this.#assign(result, this.write(otherwise));
    this.out.line("}");
    return result;
  }
}
