import { quoted } from "../engine/errors.ts";
import type { Expression } from "../engine/expression.ts";
import { type Call, type CallPrinter, type CallPrinters, constantAt, inJava } from "./call.ts";
import { printCast } from "./casts.ts";
import { fallible, java, refuse, text } from "./sql_text.ts";

/** What Spark's older RE2 reads differently: Unicode classes, named groups, quoting, and flags that fold case. */
const NEWER_SYNTAX = /\\[pPQ]|\(\?(?:P?<|[a-zA-Z-]*i)/;

function like(singles: string): CallPrinter {
  return ([value, pattern], { operands: [, written] }) => {
    const general = fallible("Texts.like", "boolean", value, pattern, `'${singles}'`);
    if (written.kind !== "literal" || typeof written.value !== "string" || written.value.endsWith("\\")) return general;
    const [, before, plain, after] = /^(%?)([^%_?\\]*)(%?)$/.exec(written.value) ?? [];
    if (plain === undefined) return general.value;
    if (!before && !after) return `(${value} = ${pattern})`;
    return `${before ? after ? "contains" : "endswith" : "startswith"}(${value}, ${text(plain)})`;
  };
}

function patternOf(call: Call): string {
  const pattern = constantAt<string>(call, 1);
  const isNewer = NEWER_SYNTAX.test(pattern.replaceAll("\\\\", "").replace(/^\(\?i\)(?=[^|]*$)/, ""));
  return isNewer ? refuse(`the regular expression ${quoted(pattern)}`) : pattern;
}

function searching(flags: string, negated = false): CallPrinter {
  return ([value], call) => {
    const written = patternOf(call);
    // That RE2 loses the flag where alternatives share a prefix.
    if (flags && written.includes("|")) refuse(`${call.name} with alternatives`);
    const pattern = written.replace(
      /\\./gs,
      (escape) => ({ "\\y": "\\b", "\\Y": "\\B", "\\Z": "\\z" })[escape] ?? escape,
    );
    const found = java("Texts.matches", "boolean", value, text(`(?s${flags}).*(?:${pattern}).*`));
    return negated ? `(NOT ${found})` : found;
  };
}

function filling(before: boolean): CallPrinter {
  return ([value, length, filler = "' '"]) => fallible("Texts.fill", "string", value, length, filler, String(before));
}

function trimming(side: string): CallPrinter {
  return ([value, characters = "' '"]) => `trim(${side} ${characters} FROM ${value})`;
}

function asTexts(values: readonly string[], { operands, timeZone }: Call): string {
  return values.map((value, i) =>
    operands[i].type === "boolean"
      ? `left(CAST(${value} AS STRING), 1)`
      : printCast(value, operands[i].type, "string", { timeZone }).value
  ).join(", ");
}

function asJson(value: string, operand: Expression, isNested: boolean, timeZone: string): string {
  const { type } = operand, isDigits = type === "integer" || type === "decimal";
  const isObject = operand.kind === "call" && operand.name.startsWith("json_build_");
  if (isNested ? !isDigits && !isObject : type === "integer") refuse("json_build_object with a value from other JSON");
  if (isNested || type === "boolean") return `CAST(${value} AS STRING)`;
  if (type === "number") return java("Json.ofNumber", "string", value);
  if (type === "binary") return `concat('"', replace(base64(${value}), ${text("\r\n")}), '"')`;
  return java("Json.quote", "string", printCast(value, type, "string", { timeZone }).value);
}

/** The values at the positions in `nested` are JSON already. */
function buildObject(values: readonly string[], { operands, timeZone }: Call, nested: readonly number[] = []): string {
  if (values.length % 2 !== 0) refuse("json_build_object without a value for each key");
  const members = operands.map((operand, i) => {
    if (i % 2 === 1) return `coalesce(${asJson(values[i], operand, nested.includes(i), timeZone)}, 'null')`;
    const key = operand.kind === "literal" && operand.type === "string" ? operand.value : null;
    return text(`${i > 0 ? "," : ""}${JSON.stringify(key ?? refuse("a JSON key that is not constant text"))}:`);
  });
  return `concat(${["'{'", ...members, "'}'"].join(", ")})`;
}

const length: CallPrinter = ([a]) => `CAST(length(${a}) AS BIGINT)`;

export const TEXT_FUNCTIONS: CallPrinters = {
  "||(string, string)": ([a, b]) => `concat(${a}, ${b})`,
  "||(binary, binary)": ([a, b]) => `concat(${a}, ${b})`,
  "lower(string)": ([a]) => java("Texts.lower", "string", a),
  "upper(string)": ([a]) => java("Texts.upper", "string", a),
  "length(string)": length,
  "length(binary)": length,
  "char_length(string)": length,
  "octet_length": ([a]) => `CAST(octet_length(${a}) AS BIGINT)`,
  "substr(string, integer)": inJava("Texts.from"),
  "substring(string, integer)": inJava("Texts.from"),
  "substr(string, integer, integer)": inJava("Texts.substring"),
  "substring(string, integer, integer)": inJava("Texts.substring"),
  "left(string, integer)": inJava("Texts.left"),
  "right(string, integer)": inJava("Texts.right"),
  "strpos(string, string)": inJava("Texts.position"),
  "starts_with(string, string)": ([a, b]) => `startswith(${a}, ${b})`,
  "contains(string, string)": ([a, b]) => `contains(${a}, ${b})`,
  "split_part": inJava("Texts.splitPart"),
  "btrim": trimming("BOTH"),
  "ltrim": trimming("LEADING"),
  "rtrim": trimming("TRAILING"),
  "lpad": filling(true),
  "rpad": filling(false),
  "replace": ([a, b, c]) => `replace(${a}, ${b}, ${c})`,
  "repeat": inJava("Texts.repeat"),
  "reverse(string)": ([a]) => `reverse(${a})`,
  "ascii": ([a]) => `CAST(ascii(${a}) AS BIGINT)`,
  "chr": inJava("Texts.character"),
  "concat": (values, call) => `concat_ws('', ${asTexts(values, call)})`,
  "concat_ws": (values, call) => `concat_ws(${asTexts(values, call)})`,
  "md5": ([a]) => `md5(CAST(${a} AS BINARY))`,

  "like": like("_"),
  "like_pentaho": like("_?"),
  "regex": ([value], call) => java("Texts.matches", "boolean", value, text(patternOf(call))),
  "~": searching(""),
  "~*": searching("i"),
  "!~": searching("", true),
  "!~*": searching("i", true),
  "regexp_like(string, string)": searching(""),

  "->>(string, string)": inJava("Json.extract"),
  "->>(string, integer)": inJava("Json.extract"),
  "json_build_object": buildObject,
  "json_build_nested": ([, ...values], call) =>
    buildObject(values, { ...call, operands: call.operands.slice(1) }, JSON.parse(constantAt<string>(call, 0))),
};
