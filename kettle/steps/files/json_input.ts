import { orderedRecord } from "../../../engine/raw_options.ts";
import { compatibleText } from "../../convert.ts";
import type { Element } from "../../element.ts";
import type { KettleField } from "../../fields.ts";
import { column } from "../../sql.ts";
import type { KettleStep } from "../../step.ts";
import { plain, templated } from "../../text.ts";
import { DOCUMENT_OPTIONS, documentsOf } from "./documents.ts";
import { asString, typed, valueFrom } from "./reading.ts";

const NUMBER: KettleField = { name: "", type: "number" };
const BRACKETS = /(\[(?:'[^']*'|"[^"]*"|\[[^[\]]*\]|[^\]'"[])*\])/;

export const jsonInput: KettleStep = {
  ids: ["JsonInput"],
  title: "JSON input",
  becomes: ["text-input", "query-json", "calculate"],
  notes: [
    "Functions in a path are refused. A filter tests the items of an array, and one after `..`, `*` or `]` is refused.",
    "An object or array that is read as text has no backslash before its slashes.",
  ],
  input: "optional",
  inert: [...DOCUMENT_OPTIONS, "removeSourceField"],
  lower(step) {
    const { xml } = step, given = xml.child("valueField"), { reader, rows, text } = documentsOf(step, given);
    if (!reader.input && step.sources.length > 0) {
      throw xml.unsupported("A hop into this step while it reads a list of files");
    }
    const { declared, elements, input } = reader, paths = elements.map((field) => standardPath(field.child("path")));
    // Read as JSON, a number can be told from a string that looks like one.
    const kinds = reader.spare(rows, ...declared.map(({ name }) => asString({ name: `${name}_json` })));
    const isTold = (i: number): boolean => ["string", "number", "decimal"].includes(declared[i].type);
    const found = step.add("query-json", rows, {
      field: plain(text.name),
      fields: orderedRecord([
        ...declared.map(({ name }, i) => [name, paths[i]] as const),
        ...kinds.flatMap(({ name }, i) => isTold(i) ? [[name, { json: paths[i] }] as const] : []),
      ]),
      required: !xml.flag("ignoreMissingPath") || undefined,
      gaps: xml.flag("defaultPathLeafToNull") === false ? "skip" : undefined,
      emptyRows: step.file.isHop ? "keep" : undefined,
    }, [...rows.fields, ...declared.map(asString), ...kinds.filter((_, i) => isTold(i))]);
    const values = typed(step, reader.limited(found), declared, column, (text, field, i) => {
      const read = valueFrom(`CASE WHEN rtrim(${text}) <> '' THEN ${text} END`, field);
      return isTold(i)
        ? `CASE WHEN regex(${column(kinds[i])}, '-?\\d+[.eE].*') THEN ${fraction(text, field)} ELSE ${read} END`
        : read;
    });
    const dropped = input && xml.flag("removeSourceField") ? step.field(input, given) : undefined;
    return reader.finish(reader.repeated(values), { kept: input?.fields.filter((field) => field !== dropped) });
  },
};

/** A number with a fraction is a double by the time that Kettle sees it, so no mask or symbol applies. */
function fraction(text: string, field: KettleField): string {
  if (field.type === "string") return compatibleText(`CAST(${text} AS number)`, NUMBER);
  return `CAST(${text} AS ${field.type})`;
}

/** The path as RFC 9535 spells it. */
function standardPath(element: Element): string {
  const written = element.required().trim(),
    rooted = /^[$@](?!\{)/.test(written) ? `$${written.slice(1)}` : `$.${written}`;
  const parts = rooted.split(BRACKETS);
  return templated(
    parts.map((part, i) => {
      if (i % 2 === 1) {
        if (part.startsWith("[?") && /(^|\.\.|\*)$/.test(parts[i - 1])) {
          throw element.unsupported("A filter in this place");
        }
        return part;
      }
      if (part.includes("(")) throw element.unsupported("A function in a JSON path");
      return part.replace(/(?<!\.)\.$/, "").replace(
        /(\.\.?)((?:\$\{[^}]*\}|[^.])+)/g,
        (whole, dots: string, name: string) =>
          /^(\*|[A-Za-z_]\w*)$/.test(name)
            ? whole
            : `${dots === ".." ? dots : ""}['${name.replace(/['\\]/g, "\\$&")}']`,
      );
    }).join(""),
  );
}
