import { SamovarError } from "../errors.ts";
import { Decimal } from "../values/decimal.ts";
import { checkMagnitude } from "./arithmetic.ts";
import { checkPower, decimalExp, decimalLn, decimalLog, decimalPower, decimalSqrt } from "./decimal_math.ts";
import { type FunctionDeclaration, type FunctionFamily, inline, type Overload, plain } from "./declaration.ts";

const RADIANS_PER_DEGREE = Math.PI / 180;

/** An integer goes to the float, as in PostgreSQL, although a decimal is its nearer type. */
function onFloatsAndDecimals(onFloat: (value: number) => number, onDecimal: (value: Decimal) => Decimal): Overload[] {
  return [
    plain(["number"], "number", onFloat),
    plain(["decimal"], "decimal", (value) => onDecimal(value)),
    plain(["integer"], "number", (value) => onFloat(Number(value))),
  ];
}

function sqrt(value: number): number {
  if (value < 0) throw new SamovarError("invalid_value", `cannot take the square root of ${value}`);
  return Math.sqrt(value);
}

function power(base: number, exponent: number): number {
  if (base === 1 || (base === -1 && Math.abs(exponent) === Infinity)) return 1;
  checkPower(base, exponent, !Number.isFinite(exponent) || Number.isInteger(exponent));
  return checkMagnitude(base ** exponent, base, exponent);
}

function logarithm(apply: (value: number) => number): (value: number) => number {
  return (value) => {
    if (value <= 0) throw new SamovarError("invalid_value", `cannot take the logarithm of ${value}`);
    return apply(value);
  };
}

/** A function that gives NaN outside its domain, which is an error here. */
function ofFloat(apply: (value: number) => number, description: string): FunctionDeclaration {
  const checked = (value: number): number => {
    const result = apply(value);
    if (!Number.isNaN(result) || Number.isNaN(value)) return result;
    throw new SamovarError("out_of_range", `${value} is out of range for ${apply.name}`);
  };
  return { description, overloads: [plain(["number"], "number", checked)] };
}

const LOG10 = onFloatsAndDecimals(logarithm(Math.log10), (value) => decimalLog(Decimal.of(10), value));

export const TRANSCENDENTAL: FunctionFamily = {
  sqrt: { description: "The square root.", overloads: onFloatsAndDecimals(sqrt, decimalSqrt) },
  cbrt: ofFloat(Math.cbrt, "The cube root."),
  power: {
    description: "A number raised to a power. Also `base ^ exponent`.",
    aliases: ["pow"],
    overloads: [
      plain(["number", "number"], "number", power),
      plain(["decimal", "decimal"], "decimal", decimalPower),
      plain(["integer", "integer"], "number", (base, exponent) => power(Number(base), Number(exponent))),
    ],
  },
  exp: {
    description: "e raised to a power.",
    overloads: onFloatsAndDecimals((value) => checkMagnitude(Math.exp(value), value, 1), decimalExp),
  },
  ln: { description: "The natural logarithm.", overloads: onFloatsAndDecimals(logarithm(Math.log), decimalLn) },
  log10: { description: "The logarithm to base 10.", overloads: LOG10 },
  log: {
    description: "The logarithm to base 10, or to the base given first.",
    overloads: [...LOG10, plain(["decimal", "decimal"], "decimal", decimalLog)],
  },
  pi: { description: "The constant π.", overloads: [inline([], "number", () => "Math.PI")] },
  degrees: ofFloat((radians) => checkMagnitude(radians / RADIANS_PER_DEGREE, radians, 1), "Radians as degrees."),
  radians: ofFloat((degrees) => checkMagnitude(degrees * RADIANS_PER_DEGREE, degrees, 1), "Degrees as radians."),
  sin: ofFloat(Math.sin, "The sine of an angle in radians."),
  cos: ofFloat(Math.cos, "The cosine."),
  tan: ofFloat(Math.tan, "The tangent."),
  cot: ofFloat(function cot(radians) {
    return 1 / Math.tan(radians);
  }, "The cotangent."),
  asin: ofFloat(Math.asin, "The inverse sine."),
  acos: ofFloat(Math.acos, "The inverse cosine."),
  atan: ofFloat(Math.atan, "The inverse tangent."),
  atan2: {
    description: "The angle of the point with this y and x.",
    overloads: [inline(["number", "number"], "number", ([y, x]) => `Math.atan2(${y}, ${x})`)],
  },
  sinh: ofFloat(Math.sinh, "The hyperbolic sine."),
  cosh: ofFloat(Math.cosh, "The hyperbolic cosine."),
  tanh: ofFloat(Math.tanh, "The hyperbolic tangent."),
  asinh: ofFloat(Math.asinh, "The inverse hyperbolic sine."),
  acosh: ofFloat(Math.acosh, "The inverse hyperbolic cosine."),
  atanh: ofFloat(Math.atanh, "The inverse hyperbolic tangent."),
};
