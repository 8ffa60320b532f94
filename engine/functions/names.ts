import { quoteName } from "../../wire/names.ts";
import { quoted, SamovarError } from "../errors.ts";
import { arrayText } from "../values/array_text.ts";
import { type FunctionFamily, plain, preparedBy } from "./declaration.ts";

const PART = /\s*(?:"((?:[^"]|"")+)"|([\p{L}_][\p{L}\p{M}\p{N}_$]*))\s*(\.|$)/uy;

/** The parts of a name such as `mart."Runs"`, or nothing if it is not one. */
export function nameParts(text: string): string[] | undefined {
  const parts: string[] = [];
  PART.lastIndex = 0;
  for (let match; (match = PART.exec(text));) {
    parts.push(match[1]?.replaceAll('""', '"') ?? match[2].toLowerCase());
    if (match[3] === "") return parts;
  }
}

function parseName(text: string): string {
  const parts = nameParts(text);
  if (parts) return arrayText(parts);
  throw new SamovarError("invalid_value", `${quoted(text)} is not a name`);
}

export const NAMES: FunctionFamily = {
  quote_ident: {
    description: "A name as SQL writes it, in double quotes where it needs them.",
    overloads: [{ ...plain(["string"], "string", quoteName), grows: true }],
  },
  parse_ident: {
    description: "The parts of a name with dots, as an array.",
    overloads: [{ ...plain(["string"], "string", parseName), grows: true }],
  },
  look_up: {
    description: "The value for a key, among pairs that are written as JSON.",
    internal: true,
    overloads: [{
      ...preparedBy(1, ["string"], "string", (pairs) => {
        const values = new Map<string, string | null>(JSON.parse(pairs));
        return (key) => values.get(key) ?? null;
      }),
      givesNull: true,
    }],
  },
};
