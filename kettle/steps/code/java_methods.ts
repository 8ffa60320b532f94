// The methods of Java's that an expression may call.
import { compileJavaPattern } from "../../../engine/functions/java_patterns.ts";
import { converted } from "../../convert.ts";
import {
  isNumber,
  type JavaType,
  type JavaValue,
  joinedText,
  numberAs,
  present,
  provided,
  textOf,
  widest,
} from "./java_values.ts";
import { mismatch } from "./syntax.ts";

/** The key is its name and its number of arguments. A method's object comes before them. */
type Methods = Readonly<Record<string, (...operands: JavaValue[]) => JavaValue>>;

const text = (value: JavaValue): string => present(value, "String", "char");
const index = (value: JavaValue): string => present(value, "int");
const date = (value: JavaValue): string => present(value, "Date");
const big = (value: JavaValue): string => present(value, "BigDecimal");
const double = (value: JavaValue): string => numberAs(value, "double");
const giving = (type: JavaType, sql: (...operands: JavaValue[]) => string): Methods[string] => (...operands) => ({
  type,
  sql: sql(...operands),
});

function pattern(value: JavaValue, isWhole: boolean): string {
  if (value.literal !== undefined) compileJavaPattern(value.literal, isWhole);
  return text(value);
}

/** Without what Java counts as blank: a space, or any character before it. */
function trimmed(value: JavaValue): string {
  return String.raw`regexp_replace(${text(value)}, '^[\x00- ]+|[\x00- ]+$', '', 'g')`;
}

function substring(value: JavaValue, from: JavaValue, to?: JavaValue): string {
  const length = `length(${text(value)})`, start = index(from), end = to ? index(to) : length;
  const fits = `${start} BETWEEN 0 AND ${end}${to ? ` AND ${end} <= ${length}` : ""}`;
  return provided(fits, `substr(${value.sql}, ${start} + 1, ${end} - ${start})`, "The index is outside the text");
}

function equals(value: JavaValue, other: JavaValue): string {
  if (value.type !== other.type) return `(${present(value)} IS NULL)`;
  if (value.type === "BigDecimal") throw mismatch("equals of a BigDecimal");
  return other.isObject
    ? `(${present(value)} IS NOT DISTINCT FROM ${other.sql})`
    : `(${present(value)} = ${other.sql})`;
}

export const METHODS: Methods = {
  "equals 1": giving("boolean", equals),
  "equalsIgnoreCase 1": giving("boolean", (a, b) => {
    text(b);
    return `COALESCE(lower(upper(${text(a)})) = lower(upper(${b.sql})), FALSE)`;
  }),
  "toString 0": giving("String", (a) => textOf({ ...a, sql: present(a) })),
  "length 0": giving("int", (a) => `length(${text(a)})`),
  "isEmpty 0": giving("boolean", (a) => `(${text(a)} = '')`),
  "trim 0": giving("String", trimmed),
  "toUpperCase 0": giving("String", (a) => `full_upper(${text(a)})`),
  "toLowerCase 0": giving("String", (a) => `full_lower(${text(a)})`),
  "contains 1": giving("boolean", (a, b) => `contains(${text(a)}, ${text(b)})`),
  "startsWith 1": giving("boolean", (a, b) => `starts_with(${text(a)}, ${text(b)})`),
  "endsWith 1": giving("boolean", (a, b) => `ends_with(${text(a)}, ${text(b)})`),
  "indexOf 1": giving("int", (a, b) => `(strpos(${text(a)}, ${text(b)}) - 1)`),
  "lastIndexOf 1": giving("int", (a, b) => {
    const fromEnd = `NULLIF(strpos(reverse(${text(a)}), reverse(${text(b)})), 0)`;
    return `COALESCE(length(${a.sql}) - length(${b.sql}) - ${fromEnd} + 1, -1)`;
  }),
  "substring 1": giving("String", substring),
  "substring 2": giving("String", substring),
  "charAt 1": giving("char", (a, at) => substring(a, at, { type: "int", sql: `(${index(at)} + 1)` })),
  "concat 1": giving("String", (a, b) => `(${text(a)} || ${text(b)})`),
  "replace 2": giving("String", (a, old, fresh) => {
    const sql = `replace(${text(a)}, ${text(old)}, ${text(fresh)})`;
    return old.literal ? sql : provided(`${text(old)} <> ''`, sql, "Replacing the empty text is not supported");
  }),
  "replaceAll 2": giving("String", (a, b, c) => `pattern_replace(${text(a)}, ${pattern(b, false)}, ${text(c)})`),
  "matches 1": giving("boolean", (a, b) => `pattern_matches(${text(a)}, ${pattern(b, true)})`),
  "intValue 0": giving("int", (a) => numberAs(a, "int")),
  "longValue 0": giving("long", (a) => numberAs(a, "long")),
  "doubleValue 0": giving("double", double),
  "booleanValue 0": giving("boolean", (a) => present(a, "boolean")),
  "compareTo 1": giving("int", (a, b) => {
    const [left, right] = [present(a, "long", "double", "BigDecimal", "Date"), present(b, a.type)];
    return `CASE WHEN ${left} < ${right} THEN -1 WHEN ${left} = ${right} THEN 0 ELSE 1 END`;
  }),
  "getTime 0": giving("long", (a) => `CAST(${date(a)} AS integer)`),
  "before 1": giving("boolean", (a, b) => `(${date(a)} < ${date(b)})`),
  "after 1": giving("boolean", (a, b) => `(${date(a)} > ${date(b)})`),
  "add 1": giving("BigDecimal", (a, b) => `(${big(a)} + ${big(b)})`),
  "subtract 1": giving("BigDecimal", (a, b) => `(${big(a)} - ${big(b)})`),
  "multiply 1": giving("BigDecimal", (a, b) => `(${big(a)} * ${big(b)})`),
  "negate 0": giving("BigDecimal", (a) => `(-${big(a)})`),
  "abs 0": giving("BigDecimal", (a) => `abs(${big(a)})`),
};

function whole(type: "int" | "long"): Methods[string] {
  return giving(type, (a) => {
    if (isNumber(a)) return present(a, type, "int");
    const sql = `CAST(${a.sql} AS integer)`,
      fits = type === "int" ? ` AND ${sql} BETWEEN -2147483648 AND 2147483647` : "";
    return provided(`regex(${text(a)}, '[-+]?[0-9]+')${fits}`, sql, "The text is not a whole number");
  });
}

const toDouble = giving("double", (a) => isNumber(a) ? double(a) : `CAST(${text(a)} AS number)`);
const toText = giving("String", joinedText);
const keeping = (name: string): Methods[string] => (...operands) => {
  const type = widest(...operands);
  return { type, sql: `${name}(${operands.map((operand) => numberAs(operand, type)).join(", ")})` };
};
const ofDouble = (name: string): Methods[string] =>
  giving("double", (...all) => `${name}(${all.map(double).join(", ")})`);
const orElse: Methods[string] = (a, b) => {
  [a, b].forEach((each) => present(each, "String", "null"));
  return { type: "String", isObject: b.isObject, sql: `COALESCE(NULLIF(${a.sql}, ''), ${b.sql})` };
};

/** By the class's name without its package. */
export const STATIC_METHODS: Methods = {
  "Math.abs 1": keeping("abs"),
  "Math.max 2": keeping("greatest"),
  "Math.min 2": keeping("least"),
  "Math.round 1": giving("long", (a) => `CAST(floor(${present(a, "double")} + 0.5) AS integer)`),
  "Math.pow 2": ofDouble("power"),
  "Math.log 1": ofDouble("ln"),
  "Math.toRadians 1": ofDouble("radians"),
  "Math.atan2 2": ofDouble("atan2"),
  "Math.random 0": ofDouble("random"),
  ...Object.fromEntries(
    "floor ceil sqrt exp log10 sin cos tan asin acos atan".split(" ").map((name) => [`Math.${name} 1`, ofDouble(name)]),
  ),
  "Integer.parseInt 1": whole("int"),
  "Integer.valueOf 1": whole("int"),
  "new Integer 1": whole("int"),
  "Long.parseLong 1": whole("long"),
  "Long.valueOf 1": whole("long"),
  "new Long 1": whole("long"),
  "Double.parseDouble 1": toDouble,
  "Double.valueOf 1": toDouble,
  "new Double 1": toDouble,
  "String.valueOf 1": toText,
  "new String 1": giving("String", text),
  "Integer.toString 1": giving("String", (a) => `CAST(${index(a)} AS string)`),
  "Long.toString 1": giving("String", (a) => `CAST(${present(a, "long", "int")} AS string)`),
  "Double.toString 1": giving("String", (a) => textOf({ type: "double", sql: double(a) })),
  "new BigDecimal 1": giving("BigDecimal", (a) => `CAST(${present(a, "String", "long", "int")} AS decimal)`),
  "BigDecimal.valueOf 1": giving(
    "BigDecimal",
    (a) =>
      converted(present(a), { name: "", type: widest(a) === "double" ? "number" : "integer" }, {
        name: "",
        type: "decimal",
      }),
  ),
  "new Date 0": giving("Date", () => "now()"),
  "new Date 1": giving("Date", (a) => `CAST(${present(a, "long", "int")} AS timestamp)`),
  "System.currentTimeMillis 0": giving("long", () => "CAST(now() AS integer)"),
  "Const.NVL 2": orElse,
  "HopFunctions.nvl 2": orElse,
};

export const CONSTANTS: Readonly<Record<string, JavaValue>> = {
  "null": { type: "null", sql: "NULL", isObject: true },
  "true": { type: "boolean", sql: "TRUE" },
  "false": { type: "boolean", sql: "FALSE" },
  "Boolean.TRUE": { type: "boolean", sql: "TRUE" },
  "Boolean.FALSE": { type: "boolean", sql: "FALSE" },
  "Math.PI": { type: "double", sql: "pi()" },
  "BigDecimal.ZERO": { type: "BigDecimal", sql: "CAST(0 AS decimal)" },
};
