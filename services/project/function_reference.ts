// Writes docs/functions.md from the functions' declarations: `deno task docs`.
import type { Declaration, Signature } from "../../engine/functions/declaration.ts";
import { FUNCTION_FAMILIES } from "../../engine/functions/mod.ts";
import { MAX_GROWTH_PER_BATCH, MAX_RESULT_LENGTH } from "../../engine/functions/text_size.ts";
import { AGGREGATE_FAMILY } from "../../engine/operators/aggregates.ts";
import { COMPARABLE_TYPES } from "../../engine/types.ts";
import { markdownTable } from "./markdown_table.ts";

export const FUNCTION_REFERENCE_FILE = new URL("../../docs/functions.md", import.meta.url);

const INTRODUCTION = `# Functions

<!-- Generated from the functions' declarations by \`deno task docs\`. -->

Functions mean what they do in PostgreSQL, and give NULL for a NULL operand unless they say otherwise. An \`integer\` can
stand for a \`decimal\` or a \`number\`, and a \`date\` for a \`timestamp\`. \`T\` is any one type. [Values](values.md)
explains \`interval\` and \`local timestamp\`, and [SQL](sql.md) has \`CASE\`, \`COALESCE\`, \`NULLIF\` and window functions.`;

const NOTES: Readonly<Record<string, string>> = {
  "Mathematics":
    "A `decimal` result that cannot be exact has about 16 significant digits, and no fewer decimals than its operands.",
  "Text": `Positions and lengths count code points. A function may build a value of at most ${
    MAX_RESULT_LENGTH.toLocaleString("en")
  } characters, and an expression may add at most ${MAX_GROWTH_PER_BATCH.toLocaleString("en")} to one batch of rows.`,
  "Patterns":
    "Regular expressions have RE2's syntax, in which a search takes linear time. It has no back-references or look-around.",
  "Dates and times":
    "`EXTRACT` gives a `number`, where PostgreSQL gives a slower `numeric`; `EXTRACT(minute FROM at) / 60` keeps its fraction in both. A zone is a name such as `Europe/Berlin`. As in PostgreSQL, `CET` is one offset all year, and `+02:00` is two hours _west_ of Greenwich.",
  "Aggregates":
    "Aggregates skip NULLs, except `first` and `last`. Each takes `FILTER (WHERE condition)`, and does not evaluate its operands for the rows that fail it.",
};

const TEMPLATES = `## Templates

\`to_char\`, \`to_date\` and \`to_timestamp\` take PostgreSQL's templates. Put text in \`"quotes"\`.

- Read and written: \`YYYY\`, \`YY\`, \`MM\`, \`Month\`, \`Mon\`, \`DD\`, \`DDD\`, \`Day\`, \`Dy\`, \`HH24\`, \`HH12\`, \`HH\`, \`AM\`, \`MI\`, \`SS\`,
  \`MS\`, \`US\`, \`FF1\` to \`FF6\`, \`TZH\`, \`TZH:TZM\` and \`OF\`. A name is written in the case of its field.
- Only written: \`IYYY\`, \`IW\`, \`ID\`, \`CC\`, \`Q\`, \`WW\`, \`W\`, \`D\`, \`SSSS\` and \`TZ\`.
- \`FM\` before a field drops its padding, and \`TH\` after it adds an ordinal's ending.
- For numbers: \`9\`, \`0\`, \`.\` or \`D\`, \`,\` or \`G\`, \`FM\`, and the signs \`S\`, \`MI\` and \`PR\`.`;

type Listed = Declaration<Signature>;

export function functionReference(): string {
  const sections = Object.entries({ ...FUNCTION_FAMILIES, Aggregates: AGGREGATE_FAMILY }).flatMap(([title, family]) => {
    const rows = Object.entries<Listed>(family).filter(([, { internal }]) => !internal).map(([name, declaration]) => [
      [name, ...declaration.aliases ?? []].map((each) => `\`${each}\``).join(", "),
      declaration.description,
      signaturesOf(declaration),
    ]);
    return [`## ${title}`, NOTES[title] ?? [], markdownTable([["Name", "Meaning", "Types"], ...rows])].flat();
  });
  return [INTRODUCTION, ...sections, TEMPLATES].join("\n\n") + "\n";
}

function signaturesOf({ overloads }: Listed): string {
  const written = ({ parameters, variadic, returns }: Signature): string =>
    `(${parameters.join(", ")}${variadic ? "…" : ""}) → ${returns}`;
  const isGeneric = COMPARABLE_TYPES.every((type) => overloads.some(({ parameters }) => parameters[0] === type));
  if (isGeneric) return written(overloads[0]).replaceAll(overloads[0].parameters[0], "T");
  return overloads.map(written).join("<br>");
}

if (import.meta.main) await Deno.writeTextFile(FUNCTION_REFERENCE_FILE, functionReference());
