import { asText } from "../../convert.ts";
import { appended, type KettleField } from "../../fields.ts";
import { column, templateLiteral } from "../../sql.ts";
import type { KettleStep } from "../../step.ts";
import { renamedAfter } from "./joining.ts";
import { withRuns } from "./keys.ts";
import { namedAfter, newName, type Result, wholeNumber, withGroupResults, workingField } from "./pieces.ts";

export const fuzzyMatch: KettleStep = {
  ids: ["FuzzyMatch"],
  title: "Fuzzy match",
  becomes: ["join", "group-by", "lookup"],
  notes: ["Only Levenshtein's distance is supported.", "Hop's ranked lists of matches are refused."],
  perRow: true,
  lower(step) {
    const { xml } = step, distanceOf = xml.child("algorithm").choice({ levenshtein: "levenshtein" });
    const mode = xml.child("matchMode"), wantsClosest = xml.flag("closervalue");
    const isClosest = mode.choice({ closest: true }, wantsClosest ?? false);
    const table = step.inputFrom(xml.child("from")), input = step.input();
    const number = workingField("row", [...input.fields, ...table.fields]),
      numbered = withRuns(step, input, [], { position: number });
    const subject = step.field(input, xml.child("mainstreamfield")),
      candidate = step.field(table, xml.child("lookupfield"));
    const left = step.select(numbered, [number, subject]), right = renamedAfter(step, left.fields, table);
    const inPair = (field: KettleField): string => column(right.fields[table.fields.indexOf(field)] ?? field);

    const texts = [asText(subject), `COALESCE(${inPair(candidate)}, '')`];
    const distance = `${distanceOf}(${
      (xml.flag("caseSensitive") ? texts : texts.map((text) => `lower(${text})`)).join(", ")
    })`;
    const range = `${wholeNumber(xml.child("minimalValue"), 0)} AND ${wholeNumber(xml.child("maximalValue"), 5)}`;
    const options = { with: step.hop(right), condition: `${distance} BETWEEN ${range}` };
    const pairs = step.add("join", left, options, [...left.fields, ...right.fields]);

    const closest = (field: KettleField): string => `first(${inPair(field)} ORDER BY ${distance})`;
    const all = `string_agg(${texts[1]}, ${templateLiteral(xml.text("separator") ?? "")})`,
      measure = xml.child("outputvaluefield");
    const results: Result[] = [[
      { name: newName(xml.child("outputmatchfield")), type: "string" },
      isClosest ? closest(candidate) : all,
    ]];
    if (isClosest && measure.text()) {
      results.push([{ name: newName(measure), type: "integer" }, `MIN(${distance})`]);
    }
    for (const value of isClosest ? xml.all("lookup/value") : []) {
      const field = step.field(table, value.child("name"));
      results.push([{ ...field, name: value.text("rename") ?? field.name }, closest(field)]);
    }
    const working = namedAfter(numbered.fields, results),
      shown = appended(input.fields, results.map(([field]) => field));
    const added = working.map(([field], i) => [field, shown[input.fields.length + i].name] as const);
    return step.select(withGroupResults(step, numbered, number, working, pairs), [...input.fields, ...added]);
  },
};
