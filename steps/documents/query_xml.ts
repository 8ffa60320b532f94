import * as z from "zod";
import type { OptionPath } from "../../engine/definition.ts";
import { messageOf } from "../../engine/errors.ts";
import { namedValues } from "../../engine/options.ts";
import { pause } from "../../engine/pacer.ts";
import { defineStep, type StepType } from "../../engine/step.ts";
import type { Value } from "../../engine/types.ts";
import { documentStep, LIMITS, plainWord } from "./document_step.ts";
import type { XPath } from "./xml_document.ts";

const path = z.string().min(1);

export const queryXml: StepType = defineStep({
  type: "query-xml",
  description: "Adds string fields that XPath 1.0 finds in a field's XML; empty text is NULL. A name without a " +
    "prefix matches in any namespace, and prefixes are the document's own. Nothing in a DTD is read, so a document " +
    `that uses entities of its own is rejected, as is one that is not XML, or is ${LIMITS}.`,
  example: `name: sensors
type: query-xml
field: message
each: /plant/sensor
fields: { plant: ../@name, sensor: "@id", reading: value }`,
  input: "required",
  options: z.strictObject({
    field: z.string().default("message").describe("The string field that holds the XML."),
    each: path.default("/*").describe("The path of the nodes that are the rows."),
    fields: namedValues(z.union([path, z.strictObject({ xml: path })])).describe(
      "A path for each field, from the row's node. It gives the first match's text, or with `{xml: PATH}` its XML.",
    ),
    comments: z.boolean().default(true).describe("Whether the document's comments are kept."),
  }),
  escapes: { each: plainWord, fields: plainWord },
  async prepare({ field, each, fields, comments }, context) {
    const { compilePath, parseDocument, xmlOf } = await import("./xml_document.ts");
    function compiled(text: string, at: OptionPath): XPath {
      try {
        return compilePath(text);
      } catch (error) {
        throw context.problem(at, `Invalid XPath: ${messageOf(error)}`);
      }
    }
    const rowPath = compiled(each, ["each"]);
    const paths = Array.from(fields, ([name, given]) => {
      const asXml = typeof given !== "string";
      return { asXml, path: compiled(asXml ? given.xml : given, ["fields", name]) };
    });
    return documentStep(context, field, [...fields.keys()], async (text) => {
      const document = parseDocument(text, comments), rows: Value[][] = [];
      for (const node of rowPath.nodes(document, document.root)) {
        await pause();
        rows.push(
          paths.map(({ asXml, path }) =>
            (asXml ? path.nodes(document, node).slice(0, 1).map(xmlOf)[0] : path.text(document, node)) || null
          ),
        );
      }
      return rows;
    });
  },
});
