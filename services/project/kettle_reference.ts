// Writes the tables at the end of docs/from-pentaho.md from the declarations: `deno task docs`.
import { KETTLE_ENTRIES } from "../../kettle/jobs/entries.ts";
import type { KettleStep } from "../../kettle/step.ts";
import { KETTLE_STEPS } from "../../kettle/steps/mod.ts";
import { markdownTable } from "./markdown_table.ts";

export const KETTLE_REFERENCE_FILE = new URL("../../docs/from-pentaho.md", import.meta.url);
const MARKER = "<!-- The rest is generated from the declarations by `deno task docs`. -->";

/** The page with its tables made anew. */
export function withKettleTables(page: string): string {
  const written = page.slice(0, page.indexOf(MARKER)) + MARKER;
  return [written, "## Steps", tableOf("Step", KETTLE_STEPS), "## Job entries", tableOf("Entry", KETTLE_ENTRIES)]
    .join("\n\n") + "\n";
}

function tableOf(heading: string, kinds: readonly Pick<KettleStep, "ids" | "title" | "becomes" | "notes">[]): string {
  const code = (names: readonly string[]): string => names.map((name) => `\`${name}\``).join(", ");
  const rows = kinds.toSorted((a, b) => a.title.localeCompare(b.title, "en"))
    .map(({ title, ids, becomes, notes = [] }) => [title, code(ids), code(becomes), notes.join(" ")]);
  // Padded to its longest note, the table would be mostly spaces.
  const table = markdownTable([[heading, "Type", "Becomes", "Refused or different"], ...rows]);
  return `<!-- deno-fmt-ignore -->\n${table.replace(/ +\|/g, " |").replace(/-{4,} \|/g, "--- |")}`;
}

if (import.meta.main) {
  await Deno.writeTextFile(KETTLE_REFERENCE_FILE, withKettleTables(await Deno.readTextFile(KETTLE_REFERENCE_FILE)));
}
