import { asText } from "../../convert.ts";
import type { Element } from "../../element.ts";
import { freeName, type KettleField } from "../../fields.ts";
import { templateLiteral } from "../../sql.ts";
import type { KettleStep } from "../../step.ts";
import { newName } from "./names.ts";
import { javaText } from "./operands.ts";

const ALGORITHMS = {
  "CRC32": { name: "crc32" },
  "ADLER32": { name: "adler32" },
  "MD5": { name: "md5", isHash: true },
  "SHA-1": { name: "sha1", isHash: true },
  "SHA-256": { name: "sha256", isHash: true },
  "SHA-384": { name: "sha384", isHash: true },
  "SHA-512": { name: "sha512", isHash: true },
};

export const checksum: KettleStep = {
  ids: ["CheckSum"],
  title: "Add a checksum",
  becomes: ["calculate"],
  notes: [
    "Text is hashed as UTF-8. A hexadecimal hash in compatibility mode is refused.",
    "In a .ktr, only the old checksum behaviour is kept.",
  ],
  perRow: true,
  inert: ["compatibilityMode"],
  lower(step) {
    const rows = step.input(),
      { xml } = step,
      listed = xml.all("fields/field").map((each) => step.field(rows, each.child("name")));
    const fields = listed.length > 0 ? listed : rows.fields, result = xml.child("resultfieldName");
    const name = freeName(newName(result) ?? result.required(), rows.fields);
    const algorithm: { name: string; isHash?: boolean } = xml.child("checksumtype").choice(ALGORITHMS);
    const bytes = `utf8_bytes(${step.file.isHop ? hopText(xml, fields) : kettleText(xml, fields)})`;
    if (!algorithm.isHash) return step.calculate(rows, [[{ name, type: "integer" }, `${algorithm.name}(${bytes})`]]);
    const hash = `digest(${bytes}, '${algorithm.name}')`,
      form = xml.child("resultType").choice({ binary: "binary", string: "bytes", hexadecimal: "hex" });
    if (form === "binary") return step.calculate(rows, [[{ name, type: "binary" }, hash]]);
    if (form === "bytes") return step.calculate(rows, [[{ name, type: "string" }, `byte_values(${hash}, '-')`]]);
    if (xml.flag("compatibilityMode") ?? !step.file.isHop) {
      throw xml.child("compatibilityMode").unsupported("Compatibility mode");
    }
    return step.calculate(rows, [[{ name, type: "string" }, `encode(${hash}, 'hex')`]]);
  },
};

/** Without anything to hash, there is no hash. */
function hopText(xml: Element, fields: readonly KettleField[]): string {
  const [prefix, separator, suffix] = ["prefix", "separator", "suffix"].map((tag) =>
    templateLiteral(xml.text(tag) ?? "")
  );
  const values = fields.map((field) => field.type === "string" ? asText(field) : javaText(field));
  const joined = `concat_ws(${separator}, ${values.join(", ")})`;
  if (xml.text("prefix") || xml.text("suffix")) return `${prefix} || ${joined} || ${suffix}`;
  return `CASE WHEN COALESCE(${values.join(", ")}) IS NOT NULL THEN ${joined} END`;
}

function kettleText(xml: Element, fields: readonly KettleField[]): string {
  const later = xml.child("evaluationMethod", "fieldSeparatorString");
  if (later.text() || xml.flag("oldChecksumBehaviour") === false) {
    throw later.unsupported("The checksum behaviour of Kettle 8 and later");
  }
  return fields.map((field) => `COALESCE(${asText(field)}, 'null')`).join(" || ");
}
