// PostgreSQL's templates for numbers, such as `FM999,990.00`.
import { quoted, SamovarError } from "../errors.ts";
import type { Decimal } from "../values/decimal.ts";
import { roundFloat } from "../values/number_mask.ts";
import { MAX_TEMPLATE_LENGTH } from "./time_template.ts";

const TEXT = String.raw`((?:"[^"]*"|[^\w".,])*)`;
const TEMPLATE = new RegExp(String.raw`^${TEXT}(S?)([09][09,G]*)?(?:([.D])([09]*))?(S|MI|PR)?${TEXT}$`, "i");

export function numberWriter(template: string): (value: Decimal | number) => string {
  const bare = template.replace(/("[^"]*")|FM/gi, "$1"), trimmed = bare !== template;
  const match = template.length <= MAX_TEMPLATE_LENGTH ? TEMPLATE.exec(bare) : null;
  const [, before, leadingSign, wholePlaces = "", point, fractionPlaces = "", signMark = "", after] = match ?? [];
  if (!match || wholePlaces + fractionPlaces === "") {
    const hint = 'use 9, 0, a point or D, a comma or G, FM, S, MI and PR, with text in "quotes" before or after them';
    throw new SamovarError("invalid_value", `The template ${quoted(template)} is not supported for a number; ${hint}`);
  }
  const places = wholePlaces.replace(/G/gi, ","), slots = places.replaceAll(",", ""), blank = trimmed ? "" : " ";
  const leastWhole = slots.includes("0") ? slots.length - slots.indexOf("0") : 0;
  const leastFraction = trimmed ? fractionPlaces.lastIndexOf("0") + 1 : fractionPlaces.length;
  const [positive, negative] = signsOf(leadingSign ? "leading" : signMark.toUpperCase(), blank);
  return (value) => {
    if (typeof value === "number" && !Number.isFinite(value)) return String(value);
    const scale = fractionPlaces.length,
      rounded = typeof value === "number" ? roundFloat(value, scale) : value.round(scale);
    const [digits, decimals = ""] = String(rounded.abs()).split(".");
    let fraction = decimals.replace(/0+$/, "").padEnd(leastFraction, "0");
    let whole = (digits === "0" && (fraction !== "" || slots === "") ? "" : digits).padStart(leastWhole, "0");
    if (whole === "" && fraction === "") fraction = "0";
    if (whole.length > slots.length) [whole, fraction] = ["#".repeat(slots.length), "#".repeat(decimals.length)];
    let start = places.length, body = "";
    for (let left = whole.length; left > 0;) body = (places[--start] === "," ? "," : whole[--left]) + body;
    const [opening, closing] = rounded.units < 0n || (typeof value === "number" && value < 0) ? negative : positive;
    const number = blank.repeat(start) + opening + body + (point ? "." : "") + fraction + closing;
    return before.replaceAll('"', "") + number + after.replaceAll('"', "");
  };
}

/** What stands before and after a positive number, and a negative one. */
function signsOf(mark: string, blank: string): [string, string][] {
  switch (mark) {
    case "leading":
      return [["+", ""], ["-", ""]];
    case "S":
      return [["", "+"], ["", "-"]];
    case "MI":
      return [["", blank], ["", "-"]];
    case "PR":
      return [[blank, blank], ["<", ">"]];
    default:
      return [[blank, ""], ["-", ""]];
  }
}
