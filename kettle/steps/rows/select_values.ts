import { quoted } from "../../../engine/errors.ts";
import { isTimeZone } from "../../../engine/values/zone.ts";
import { converted, isTemporal, withSize } from "../../convert.ts";
import type { Element } from "../../element.ts";
import { appended, type KettleField, typeOf } from "../../fields.ts";
import { column, textLiteral } from "../../sql.ts";
import type { KettleStep, Lowering, Rows } from "../../step.ts";
import { calculateChecked } from "./checked.ts";

/** A length or precision that is left as it is. */
const UNCHANGED = -2;
const ROUNDINGS = Object.fromEntries(
  ["up", "down", "ceiling", "floor", "half_up", "half_down", "half_even"].map((mode) => [mode, mode]),
);

/** An output field, and the input field that it comes from. */
interface Chosen {
  readonly source: KettleField;
  field: KettleField;
  /** How the source is converted, if it is. */
  sql?: string;
}

export const selectValues: KettleStep = {
  ids: ["SelectValues"],
  title: "Select values",
  becomes: ["select", "calculate"],
  notes: [
    "A date locale other than English is refused if the mask has names or weeks.",
    "An error hop describes a failure in our own words, except for a Timestamp.",
    "Binary values are text in UTF-8 only.",
  ],
  perRow: true,
  lower(step) {
    const input = step.input(), tabs = step.xml.child("fields");
    const removed = tabs.all("remove"), changes = tabs.all("meta");
    let chosen = selected(step, input, tabs);
    const find = (element: Element): Chosen => {
      const field = step.field({ from: [], fields: chosen.map(({ field }) => field) }, element.child("name"));
      return chosen.find((each) => each.field === field) ?? { source: field, field };
    };
    const unwanted = removed.map(find);
    chosen = chosen.filter((each) => !unwanted.includes(each));
    changes.map(find).forEach((each, i) => changes[i].within(() => change(each, changes[i])));
    if (chosen.length === 0) throw tabs.unsupported("A row without fields");

    const fields = appended([], chosen.map(({ field }) => field));
    const conversions = chosen.filter(({ sql }) => sql !== undefined);
    // A field is converted where it stands, unless something else still needs it as it was.
    const inPlace = !step.hasErrorHop && new Set(chosen.map(({ source }) => source)).size === chosen.length;
    const results = inPlace
      ? conversions.map(({ source, field }) => ({ ...field, name: source.name }))
      : appended(input.fields, conversions.map(({ field }) => field)).slice(input.fields.length);
    const worked = calculateChecked(
      step,
      input,
      results.map((result, i) => ({
        result,
        sql: conversions[i].sql!,
        blamed: conversions[i].field.name,
        description: timestampFailure(conversions[i]),
      })),
      "SELECT001",
    );
    const pairs = chosen.map((each, i) => [results[conversions.indexOf(each)] ?? each.source, fields[i].name] as const);
    return { from: step.select(worked, pairs).from, fields };
  },
};

/** Later steps may read or store this text, so it is Kettle's. */
function timestampFailure({ source, field }: Chosen): string | undefined {
  if (source.type !== "string" || !field.isTimestamp) return undefined;
  const before = `\n\n${field.name} Timestamp : couldn't convert string [`;
  const after = "] to a timestamp, expecting format [yyyy-mm-dd hh:mm:ss.ffffff]\n" +
    "Timestamp format must be yyyy-mm-dd hh:mm:ss[.fffffffff]\n\n";
  return `${textLiteral(before)} || ${column(source)} || ${textLiteral(after)}`;
}

function selected(step: Lowering, input: Rows, tabs: Element): Chosen[] {
  const keepsOthers = tabs.flag("select_unspecified"),
    unchanged = (source: KettleField): Chosen => ({ source, field: source });
  const listed = tabs.all("field").map((element): Chosen => {
    const source = step.field(input, element.child("name"));
    return { source, field: { ...resized(source, element), name: element.text("rename") ?? source.name } };
  });
  if (listed.length === 0) return input.fields.map(unchanged);
  const others = input.fields.filter((field) => keepsOthers && !listed.some(({ source }) => source === field));
  const all = [...listed, ...others.toSorted((a, b) => a.name < b.name ? -1 : 1).map(unchanged)];
  return appended([], all.map(({ field }) => field)).map((field, i) => ({ source: all[i].source, field }));
}

function resized(field: KettleField, element: Element): KettleField {
  const size = (tag: "length" | "precision"): number | undefined => {
    const value = element.integer(tag) ?? UNCHANGED;
    return value === UNCHANGED ? field[tag] : value < 0 ? undefined : value;
  };
  return withSize(field, size("length"), size("precision"));
}

function change(chosen: Chosen, element: Element): void {
  const { field, source } = chosen, mask = element.text("conversion_mask");
  const from: KettleField = {
    ...field,
    ...mask && { mask },
    decimal: element.text("decimal_symbol") ?? field.decimal,
    group: element.text("grouping_symbol") ?? field.group,
    currency: element.text("currency_symbol") ?? field.currency,
    isLenientDate: element.flag("date_format_lenient"),
    isLenientNumber: element.flag("lenient_string_to_number"),
    timeZone: zoneOf(element.child("date_format_timezone")),
    rounding: roundingOf(element, field),
  };
  const type = typeOf(element.child("type")), encoding = element.child("encoding");
  const to = type ? { mask: undefined, ...from, isTimestamp: undefined, ...type } : from;
  checkLocale(element.child("date_format_locale"), from, to);
  if (from.type !== to.type && [from.type, to.type].includes("binary") && !/^(utf-?8)?$/i.test(encoding.content)) {
    throw encoding.unsupported(`The encoding ${quoted(encoding.content)}`);
  }
  if (from.type !== to.type) chosen.sql = converted(column(source), from, to);
  chosen.field = { ...resized(to, element), name: element.text("rename") ?? field.name };
}

function zoneOf(element: Element): string | undefined {
  const name = element.text()?.trim();
  if (name && !isTimeZone(name)) {
    throw element.unsupported(`The time zone ${quoted(name)}`, "use one such as Europe/Berlin");
  }
  return name || undefined;
}

/** Names and weeks differ with Java's version as well as with the locale. A few count years or digits otherwise. */
function checkLocale(locale: Element, from: KettleField, to: KettleField): void {
  const name = locale.text()?.trim() ?? "", letters = (from.mask ?? "").replace(/'[^']*'/g, "");
  if (/^(en(_US)?)?$/.test(name) || !(isTemporal(from) || isTemporal(to))) return;
  const differs = name.startsWith("en") ? /[YwWa]/ : /MMM|LLL|[EaGzYwW]/;
  if (differs.test(letters) || /^(th_TH|ja_JP_JP|ar|hi|fa)/.test(name)) {
    throw locale.unsupported(`The date locale ${quoted(name)} with this mask`);
  }
}

export function roundingOf(element: Element, field: KettleField): string | undefined {
  return element.child("roundingType").choice(ROUNDINGS, field.rounding ?? "").replace("half_even", "") || undefined;
}
