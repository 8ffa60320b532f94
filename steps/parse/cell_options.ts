import * as z from "zod";
import { didYouMean, quoted, SamovarError } from "../../engine/errors.ts";

/** The options of every step that reads values from a table's cells. */
export const cellOptions = {
  decimal: z.enum([".", ","]).optional().describe("The decimal mark, for values such as 1,234 that could have either."),
  dateOrder: z.enum(["day-first", "month-first"]).optional().describe("How to read dates such as 01/02/2024."),
  nulls: z.array(z.string()).default([]).describe("Texts that stand for NULL, such as n/a."),
};

export const delimiterOption: z.ZodType<string> = z.string().regex(
  /^[^"\r\n]$/,
  'A delimiter is one character other than a quote; write a tab as "\\t", in double quotes',
);

/**
 * The column of a header that has this name. Case and surrounding space are ignored, unless they tell two apart.
 * @throws a data error naming the nearest name.
 */
export function columnNamed(header: readonly string[], name: string): number {
  for (const fold of FOLDS) {
    const found = header.flatMap((each, column) => fold(each) === fold(name) ? [column] : []);
    if (found.length === 1) return found[0];
    if (found.length > 1) throw new SamovarError("invalid_value", `more than one column is named ${quoted(name)}`);
  }
  const names = header.filter(Boolean);
  const hint = didYouMean(name, names) || `; the columns are ${quoted(names.join(", "), 300)}`;
  throw new SamovarError("invalid_value", `there is no column ${quoted(name)}${hint}`);
}

export function foldName(name: string): string {
  return name.normalize("NFKC").trim().toLowerCase();
}

const FOLDS = [(name: string): string => name, foldName];
