// The first operand's type is that of the whole sum, so an Integer times 1.4 is that Integer times 1.
import { SamovarError } from "../../../engine/errors.ts";
import type { TypeName } from "../../../wire/values.ts";
import { compatibleText, converted, isNumeric } from "../../convert.ts";
import type { KettleField } from "../../fields.ts";
import { column } from "../../sql.ts";
import { type Calculation, type Operands, valueAs } from "./operands.ts";

/** By their numbers in Java, from -1. */
const MODES = ["half_ceiling", "up", "down", "ceiling", "floor", "half_up", "half_down", "half_even"];

interface Arithmetic {
  readonly type: TypeName;
  of(field: KettleField): string;
  times(a: string, b: string): string;
  over(a: string, b: string): string;
  /** A float as a number of this type. */
  fromFloat(sql: string): string;
}

function arithmeticOf({ a, file }: Operands): Arithmetic {
  if (!isNumeric(a)) throw new SamovarError("type_mismatch", `The field ${a.name} must be a number, not a ${a.type}`);
  const { type } = a, keepsDigits = file.isHop && type === "decimal";
  return {
    type,
    of: (field) => valueAs(field, type),
    times: (a, b) => keepsDigits ? `significant_product(${a}, ${b})` : `(${a} * ${b})`,
    over(a, b): string {
      if (keepsDigits) return `significant_quotient(${a}, ${b})`;
      if (type !== "number" || b === "100") return `(${a} / ${b})`;
      return `CASE WHEN ${b} = 0 THEN ${a} * CAST('Infinity' AS number) ELSE ${a} / ${b} END`;
    },
    fromFloat: (sql) => converted(sql, { name: "", type: "number" }, { name: "", type }),
  };
}

function numeric(
  sql: (operands: Operands, arithmetic: Arithmetic) => string,
  usualType: TypeName = "number",
): Calculation {
  return { usualType, result: (operands) => [sql(operands, arithmeticOf(operands)), operands.a.type] };
}

function sum(operands: Operands, fields: KettleField[]): ReturnType<Calculation["result"]> {
  const { a } = operands, { type } = a, values = fields.map((field) => valueAs(field, type));
  if (type === "string") return [`(${values.join(" || ")})`, type];
  if (type === "boolean") return [`(${values.map((value) => `CAST(${value} AS integer)`).join(" + ")} > 0)`, type];
  const total = `(${fields.map(arithmeticOf(operands).of).join(" + ")})`;
  return fields.some(({ type }) => type === "string") ? [compatibleText(total, a), "string"] : [total, type];
}

function root(sql: string): string {
  return `CASE WHEN ${sql} < 0 THEN CAST('NaN' AS number) ELSE sqrt(${sql}) END`;
}

function modeIn(field: KettleField): string {
  const cases = MODES.map((mode, i) => `WHEN ${i - 1} THEN '${mode}'`).join(" "), mode = valueAs(field, "integer");
  return `CASE ${mode} ${cases} ELSE CAST(${mode} AS string) END`;
}

function rounding(mode: (operands: Operands) => string, hasPlaces: boolean): Calculation {
  return numeric(
    (it) => `round_by(${column(it.a)}, ${hasPlaces ? valueAs(it.b, "integer") : 0}, ${mode(it)})`,
    hasPlaces ? "number" : "integer",
  );
}

export const NUMBER_CALCULATIONS: Readonly<Record<string, Calculation>> = {
  ADD: { usualType: "number", result: (it) => sum(it, [it.a, it.b]) },
  ADD3: { usualType: "number", result: (it) => sum(it, [it.a, it.b, it.c]) },
  SUBTRACT: {
    usualType: "number",
    result({ a, b }) {
      const type = isNumeric(a) ? a.type : "integer", difference = `(${valueAs(a, type)} - ${valueAs(b, type)})`;
      return a.type === "string" ? [`CAST(${difference} AS string)`, "string"] : [difference, type];
    },
  },
  MULTIPLY: {
    usualType: "number",
    result(it) {
      const [text, count] = it.b.type === "string" ? [it.b, it.a] : [it.a, it.b];
      if (text.type === "string" && isNumeric(count)) {
        const times = valueAs(count, "integer");
        return [`repeat(${valueAs(text, "string")}, CASE WHEN ${times} < 0 THEN 1 ELSE ${times} END)`, "string"];
      }
      const { times, of, type } = arithmeticOf(it);
      return [times(of(it.a), of(it.b)), type];
    },
  },
  DIVIDE: numeric(({ a, b }, { over, of }) => over(of(a), of(b))),
  SQUARE: numeric(({ a }, { times, of }) => times(of(a), of(a))),
  SQUARE_ROOT: numeric(({ a }, { fromFloat }) => fromFloat(root(valueAs(a, "number")))),
  PERCENT_1: numeric(({ a, b }, { over, times, of }) => over(times("100", of(a)), of(b))),
  PERCENT_2: numeric(({ a, b }, { over, times, of }) => `(${of(a)} - ${over(times(of(a), of(b)), "100")})`),
  PERCENT_3: numeric(({ a, b }, { over, times, of }) => `(${of(a)} + ${over(times(of(a), of(b)), "100")})`),
  COMBINATION_1: numeric(({ a, b, c }, { times, of }) => `(${of(a)} + ${times(of(b), of(c))})`),
  COMBINATION_2: numeric(({ a, b }, { type, of, fromFloat }) => {
    const [x, y] = [a, b].map((field) => type === "integer" ? of(field) : valueAs(field, "number"));
    // Of Integers, Kettle does divide where it should multiply.
    return fromFloat(`sqrt(${x} * ${x} + ${y} ${type === "integer" ? "/" : "*"} ${y})`);
  }),
  REMAINDER: {
    usualType: "number",
    result: ({ a, b, target: { type } }) => [`(${valueAs(a, type)} % ${valueAs(b, type)})`, type],
  },
  ABS: numeric(({ a }) => `abs(${column(a)})`, "integer"),
  CEIL: numeric(({ a }) => `ceil(${column(a)})`, "integer"),
  FLOOR: numeric(({ a }) => `floor(${column(a)})`, "integer"),
  ROUND_1: rounding(() => "'half_ceiling'", false),
  ROUND_2: rounding(() => "'half_ceiling'", true),
  ROUND_STD_1: rounding(() => "'half_up'", false),
  ROUND_STD_2: rounding(() => "'half_up'", true),
  ROUND_CUSTOM_1: { ...rounding(({ b }) => modeIn(b), false), usualType: "number" },
  ROUND_CUSTOM_2: rounding(({ c }) => modeIn(c), true),
};
