import { fieldIndex } from "../../../engine/types.ts";
import { asText } from "../../convert.ts";
import { appended, type KettleField } from "../../fields.ts";
import { column, templateLiteral } from "../../sql.ts";
import type { KettleStep } from "../../step.ts";
import { renamedAfter } from "./joining.ts";
import { withRuns } from "./keys.ts";
import { namedAfter, newName, type Result, wholeNumber, withGroupResults, workingField } from "./pieces.ts";

/** A distance is measured between two texts, and a sound is worked out for each. */
const ALGORITHMS: Readonly<Record<string, { readonly name: string; readonly isSound?: boolean }>> = {
  levenshtein: { name: "levenshtein" },
  dameraulevenshtein: { name: "damerau_levenshtein" },
  soundex: { name: "soundex", isSound: true },
  refinedsoundex: { name: "refined_soundex", isSound: true },
};

export const fuzzyMatch: KettleStep = {
  ids: ["FuzzyMatch"],
  title: "Fuzzy match",
  becomes: ["join", "group-by", "lookup"],
  notes: [
    "Only Levenshtein, Damerau-Levenshtein and the two Soundexes are supported.",
    "Hop's ranked lists of matches are refused, and in recent files so is a returned field whose name is taken.",
  ],
  perRow: true,
  lower(step) {
    const { xml } = step, { name: algorithm, isSound } = xml.child("algorithm").choice(ALGORITHMS);
    const mode = xml.child("matchMode"), wantsClosest = xml.flag("closervalue");
    const isAsked = mode.choice({ closest: true }, wantsClosest ?? false), isClosest = isAsked || isSound;
    if (isSound && !isAsked && step.file.isHop) throw xml.child("closervalue").unsupported("A list of like sounds");
    const table = step.inputFrom(xml.child("from")), input = step.input();
    const number = workingField("row", [...input.fields, ...table.fields]),
      numbered = withRuns(step, input, [], { position: number });
    const subject = step.field(input, xml.child("mainstreamfield")),
      candidate = step.field(table, xml.child("lookupfield"));
    const left = step.select(numbered, [number, subject]), right = renamedAfter(step, left.fields, table);
    const inPair = (field: KettleField): string => column(right.fields[table.fields.indexOf(field)] ?? field);

    const texts = [asText(subject), `COALESCE(${inPair(candidate)}, '')`];
    const distance = `${algorithm}(${
      (xml.flag("caseSensitive") ? texts : texts.map((text) => `lower(${text})`)).join(", ")
    })`;
    const range = `${wholeNumber(xml.child("minimalValue"), 0)} AND ${wholeNumber(xml.child("maximalValue"), 5)}`;
    const sounds = texts.map((text) => `${algorithm}(${text})`);
    const options = { with: step.hop(right), condition: isSound ? sounds.join(" = ") : `${distance} BETWEEN ${range}` };
    const pairs = step.add("join", left, options, [...left.fields, ...right.fields]);

    const closest = (field: KettleField): string =>
      isSound ? `last(${inPair(field)})` : `first(${inPair(field)} ORDER BY ${distance})`;
    const all = `string_agg(${texts[1]}, ${templateLiteral(xml.text("separator") ?? "")})`,
      measure = xml.child("outputvaluefield");
    const results: Result[] = [[
      { name: newName(xml.child("outputmatchfield")), type: "string" },
      isClosest ? closest(candidate) : all,
    ]];
    if (isClosest && measure.text()) {
      const name = newName(measure);
      results.push(
        isSound ? [{ name, type: "string" }, `last(${sounds[1]})`] : [{ name, type: "integer" }, `MIN(${distance})`],
      );
    }
    for (const value of isClosest ? xml.all("lookup/value") : []) {
      const field = step.field(table, value.child("name"));
      // Only the versions that write a match mode put it in the other field's place, and keep that one's value.
      if (mode.exists && fieldIndex(input.fields, field.name) >= 0) {
        throw value.unsupported("Returning a field whose name the main rows have too", "rename it before this step");
      }
      results.push([{ ...field, name: value.text("rename") ?? field.name }, closest(field)]);
    }
    const working = namedAfter(numbered.fields, results),
      shown = appended(input.fields, results.map(([field]) => field));
    const added = working.map(([field], i) => [field, shown[input.fields.length + i].name] as const);
    return step.select(withGroupResults(step, numbered, number, working, pairs), [...input.fields, ...added]);
  },
};
