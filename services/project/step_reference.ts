// Writes docs/steps.md and docs/entries.md from the declarations: `deno task docs`.
import * as z from "zod";
import type { StepType } from "../../engine/step.ts";
import { ENTRY_TYPES } from "../../steps/entries/mod.ts";
import { markdownTable } from "./markdown_table.ts";
import { ALL_STEP_TYPES } from "./all_step_types.ts";

type Schema = z.core.JSONSchema.JSONSchema;
type Declared = Pick<StepType, "type" | "description" | "example" | "options"> & Partial<Pick<StepType, "input">>;

export const ENTRY_REFERENCE_FILE = new URL("../../docs/entries.md", import.meta.url);
export const STEP_REFERENCE_FILE = new URL("../../docs/steps.md", import.meta.url);

const INTRODUCTION = `# Steps

<!-- Generated from the steps' declarations by \`deno task docs\`. -->

Every step also takes \`name\`, \`type\` and, unless it is a source, \`from\`.
[Transformations](transformations.md) explains hops, ports and variables.`;

const ENTRY_INTRODUCTION = `# Job entries

<!-- Generated from the entries' declarations by \`deno task docs\`. -->

Every entry also takes \`name\`, \`type\`, \`after\`, \`forEachRow\`, \`rowVariables\`, \`parallel\`, \`resultFiles\` and \`maxRuns\`, which [Jobs](jobs.md) explains.`;

export function entryReference(): string {
  return stepReference(ENTRY_TYPES, ENTRY_INTRODUCTION);
}

export function stepReference(types: readonly Declared[], introduction = INTRODUCTION): string {
  const contents = types.map(({ type }) => `[${type}](#${type})`).join(" · ");
  return [introduction, contents, ...types.map(section)].join("\n\n") + "\n";
}

function section({ type, description, example, options, input }: Declared): string {
  const schema = z.toJSONSchema(options, { io: "input", unrepresentable: "any", override: markRequired });
  const entry = example.startsWith("- ") ? example : `- ${example.replaceAll("\n", "\n  ")}`;
  return [
    `## ${type}`,
    input === "none" ? `A source. ${description}` : description,
    "<!-- deno-fmt-ignore -->\n```yaml\n" + entry.trimEnd() + "\n```",
    markdownTable([["Option", "Default", "Meaning"], ...optionRows(schema, "")]),
  ].join("\n\n");
}

/** zod takes any option that is preprocessed for an optional one. */
function markRequired({ zodSchema, jsonSchema }: { zodSchema: z.core.$ZodType; jsonSchema: Schema }): void {
  if (!(zodSchema instanceof z.ZodObject)) return;
  const { shape } = zodSchema;
  jsonSchema.required = Object.keys(shape).filter((key) => !z.safeParse(shape[key], undefined).success);
}

/** A row for each described option, and for those inside it. */
function optionRows(schema: Schema, prefix: string): string[][] {
  const own = Object.entries(schema.properties ?? {}).flatMap(([key, option]) => {
    if (typeof option !== "object" || !option.description) return [];
    const name = prefix ? `${prefix}.${key}` : key;
    const fallback = schema.required?.includes(key) ? "required" : defaultOf(option);
    return [[`\`${name}\``, fallback, option.description], ...optionRows(option, name)];
  });
  const inside = (inner: unknown, suffix: string): string[][] =>
    typeof inner === "object" && inner !== null ? optionRows(inner as Schema, prefix + suffix) : [];
  return [
    ...own,
    ...inside(schema.items, "[]"),
    ...inside(schema.additionalProperties, ".NAME"),
    ...(schema.anyOf ?? []).flatMap((branch) => inside(branch, "")),
  ];
}

function defaultOf({ default: value }: Schema): string {
  if (value === undefined || value === "" || typeof value === "object") return "";
  return `\`${/\p{Cc}/u.test(`${value}`) ? JSON.stringify(value) : value}\``;
}

if (import.meta.main) {
  await Deno.writeTextFile(STEP_REFERENCE_FILE, stepReference(ALL_STEP_TYPES));
  await Deno.writeTextFile(ENTRY_REFERENCE_FILE, entryReference());
}
