import * as z from "zod";
import { messageOf, quoted } from "../../engine/errors.ts";
import { namedValues } from "../../engine/options.ts";
import { defineStep, type StepType } from "../../engine/step.ts";
import { badDocument, documentStep, LIMITS, plainWord } from "./document_step.ts";

const path = z.string().min(1);

export const queryJson: StepType = defineStep({
  type: "query-json",
  description: "Adds string fields that JSONPath (RFC 9535) finds in a field's JSON, with a row for each path's " +
    "first match, one for the second, and so on. It reaches what `parse-json` cannot, but more slowly. A document " +
    `is rejected if it is not JSON, has more matches for one path than for another, or is ${LIMITS}.`,
  example: `name: alarms
type: query-json
field: message
fields:
  sensor: $..sensors[?@.level > 3].name
  level: $..sensors[?@.level > 3].level`,
  input: "required",
  options: z.strictObject({
    field: z.string().default("message").describe("The string field that holds the JSON. NULL counts as `{}`."),
    fields: namedValues(z.union([path, z.strictObject({ json: path })])).describe(
      "A path for each field. An object or array is given as JSON, and with `{json: PATH}` so is a string.",
    ),
    required: z.boolean().default(false).describe("Rejects a document in which some path finds no value."),
    gaps: z.enum(["keep", "skip"]).default("keep").describe(
      "Whether an object that lacks a path's last name is a match, of NULL.",
    ),
    emptyRows: z.enum(["skip", "keep"]).default("skip").describe(
      "Whether a row of nothing but NULLs is put out. A document's only row always is.",
    ),
  }),
  escapes: { fields: plainWord },
  async prepare({ field, fields, required, gaps, emptyRows }, context) {
    const { compilePath, parseDocument, textOf } = await import("./json_document.ts");
    const paths = Array.from(fields, ([name, given]) => {
      const asJson = typeof given !== "string", text = asJson ? given.json : given;
      try {
        return { text, asJson, find: compilePath(text, gaps === "keep") };
      } catch (error) {
        throw context.problem(["fields", name], `Invalid JSONPath: ${messageOf(error)}`);
      }
    });
    return documentStep(context, field, [...fields.keys()], (document) => {
      const root = parseDocument(document || "{}");
      const columns = paths.map(({ find, asJson }) => find(root).map((match) => textOf(match, asJson)));
      const length = Math.max(1, ...columns.map(({ length }) => length));
      columns.forEach((values, i) => {
        const which = `The path ${quoted(paths[i].text, 200)}`;
        if (required && values.every((value) => value === null)) throw badDocument(`${which} finds no value`);
        if (values.length > 0 && values.length < length) {
          throw badDocument(`${which} finds ${values.length} values, but another finds ${length}`);
        }
      });
      const rows = Array.from({ length }, (_, row) => columns.map((values) => values[row] ?? null));
      return length === 1 || emptyRows === "keep" ? rows : rows.filter((row) => row.some((value) => value !== null));
    });
  },
});
