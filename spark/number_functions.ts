import type { Type } from "../engine/types.ts";
import { type CallPrinter, type CallPrinters, inJava } from "./call.ts";
import { failsIf, fallible, firstFailure, INFINITY, keyOf, sortParts, tuple } from "./sql_text.ts";

export const OUT_OF_RANGE = "Integer is out of the 64-bit range";
export const OVERFLOW = "number out of range: overflow";

function onIntegers(name: string, message = OUT_OF_RANGE): CallPrinter {
  return ([a, b]) => {
    const value = `${name}(${a}, ${b})`;
    return { value, failure: failsIf(`${value} IS NULL AND ${a} IS NOT NULL AND ${b} IS NOT NULL`, message) };
  };
}

function onNumbers(operator: string): CallPrinter {
  return ([a, b]) => {
    const value = `(${a} ${operator} ${b})`, finite = `abs(${a}) < ${INFINITY} AND abs(${b}) < ${INFINITY}`;
    const underflow = failsIf(
      `${value} = 0 AND ${a} <> 0 AND ${b} <> 0 AND ${finite}`,
      "number out of range: underflow",
    );
    const overflow = failsIf(`abs(${value}) = ${INFINITY} AND ${finite}`, OVERFLOW);
    return { value, failure: firstFailure(overflow, operator === "+" || operator === "-" ? undefined : underflow) };
  };
}

/** With a constant divisor that is safe, Spark's own operator will do. */
function dividing(safely: CallPrinter, otherwise: CallPrinter): CallPrinter {
  return (values, call) => {
    const [, divisor] = call.operands;
    return (divisor.kind === "literal" && Number(divisor.value) > 0 ? safely : otherwise)(values, call);
  };
}

function comparing(operator: string): CallPrinter {
  return ([a, b], { operands: [{ type }] }) => `(${keyOf(a, type)} ${operator} ${keyOf(b, type)})`;
}

/** Of equal decimals, the first is kept. */
function extreme(name: string): CallPrinter {
  return (values, { type }) => {
    if (type !== "decimal") return `${name}(${values.join(", ")})`;
    const ranked = values.map((value, i) => {
      const [key] = sortParts(value, type, { descending: name === "greatest", nullsFirst: true });
      return `IF(${value} IS NULL, NULL, ${tuple(key, String(i), value)})`;
    });
    return `least(${ranked.join(", ")}).p2`;
  };
}

function ofFloat(name: string): CallPrinter {
  return ([a]) => fallible("Numbers.apply", "number", `'${name}'`, `CAST(${a} AS DOUBLE)`);
}

function overloads(
  names: readonly string[],
  types: readonly Type[],
  print: (name: string) => CallPrinter,
): CallPrinters {
  return Object.fromEntries(names.flatMap((name) => types.map((type) => [`${name}(${type})`, print(name)])));
}

const power: CallPrinter = (values) =>
  fallible("Numbers.power", "number", ...values.map((a) => `CAST(${a} AS DOUBLE)`));
const negate: CallPrinter = ([a], call) => onIntegers("try_subtract")(["0L", a], call);

export const NUMBER_FUNCTIONS: CallPrinters = {
  ...Object.fromEntries(["=", "<>", "<", "<=", ">", ">="].map((operator) => [operator, comparing(operator)])),
  "not": ([a]) => `(NOT ${a})`,
  "greatest": extreme("greatest"),
  "least": extreme("least"),

  "+(integer, integer)": onIntegers("try_add"),
  "-(integer, integer)": onIntegers("try_subtract"),
  "*(integer, integer)": onIntegers("try_multiply"),
  "/(integer, integer)": dividing(([a, b]) => `(${a} DIV ${b})`, inJava("Numbers.quotient")),
  "%(integer, integer)": onIntegers("try_mod", "Division by zero"),
  "negate(integer)": negate,
  "abs(integer)": ([a]) => ({
    value: `try_multiply(${a}, IF(${a} < 0, -1L, 1L))`,
    failure: failsIf(`${a} < -9223372036854775807L`, OUT_OF_RANGE),
  }),
  ...overloads(["round", "trunc", "floor", "ceil"], ["integer"], () => ([a]) => a),
  "&": ([a, b]) => `(${a} & ${b})`,
  "|": ([a, b]) => `(${a} | ${b})`,
  "#": ([a, b]) => `(${a} ^ ${b})`,
  "<<": ([a, b]) => `shiftleft(${a}, CAST(${b} & 63 AS INT))`,
  ">>": ([a, b]) => `shiftright(${a}, CAST(${b} & 63 AS INT))`,
  "bit_not": ([a]) => `(~${a})`,

  "+(number, number)": onNumbers("+"),
  "-(number, number)": onNumbers("-"),
  "*(number, number)": onNumbers("*"),
  "/(number, number)": dividing(onNumbers("/"), inJava("Numbers.divide")),
  "%(number, number)": inJava("Numbers.modulo"),
  "negate(number)": ([a]) => `(- ${a})`,
  "abs(number)": ([a]) => `abs(${a})`,
  ...overloads(["sign"], ["number", "integer"], () => ([a]) => `(nanvl(signum(${a}), 0D) + 0D)`),
  "round(number)": ([a]) => `rint(${a})`,
  "round(number, integer)": inJava("Numbers.round", "'HALF_UP'"),
  "trunc(number, integer)": inJava("Numbers.round", "'DOWN'"),
  ...overloads("floor ceil trunc cbrt degrees radians sin cos tan asin acos atan".split(" "), ["number"], ofFloat),
  ...overloads(["sqrt", "exp", "ln", "log10"], ["number", "integer"], ofFloat),
  ...overloads(["log"], ["number", "integer"], () => ofFloat("log10")),
  "power(number, number)": power,
  "power(integer, integer)": power,
  "pi": () => "pi()",

  "+(decimal, decimal)": inJava("Decimals.plus"),
  "-(decimal, decimal)": inJava("Decimals.minus"),
  "*(decimal, decimal)": inJava("Decimals.times"),
  "/(decimal, decimal)": inJava("Decimals.divide"),
  "%(decimal, decimal)": inJava("Decimals.modulo"),
  "div(decimal, decimal)": inJava("Decimals.div"),
  "negate(decimal)": inJava("Decimals.negate"),
  "abs(decimal)": inJava("Decimals.abs"),
  "sign(decimal)": inJava("Decimals.sign"),
  "round(decimal)": inJava("Decimals.round", "0L", "'HALF_UP'"),
  "trunc(decimal)": inJava("Decimals.round", "0L", "'DOWN'"),
  "floor(decimal)": inJava("Decimals.round", "0L", "'FLOOR'"),
  "ceil(decimal)": inJava("Decimals.round", "0L", "'CEILING'"),
  "round(decimal, integer)": inJava("Decimals.round", "'HALF_UP'"),
  "trunc(decimal, integer)": inJava("Decimals.round", "'DOWN'"),
  "fit_decimal": inJava("Decimals.fit"),
};
