import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { ROOT } from "./support/project.ts";

/** What each folder may import, from the table in the architecture page. */
function allowedImports() {
  const page = Deno.readTextFileSync(join(ROOT, "docs/architecture.md"));
  const rows = [...page.matchAll(/^\| `(\w+)\/` +\|.*\|(.*)\|$/gm)];
  return new Map(rows.map(([, folder, cell]) => [folder, [folder, "wire", ...cell.match(/(?<=`)\w+(?=`)/g) ?? []]]));
}

const sourcesOf = (folder: string) =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
    .filter((file) => /(?<!_test)\.(tsx?|js)$/.test(file)).map((file) => join(ROOT, folder, file));

Deno.test("imports go only the way that the architecture page says", () => {
  const wrong: string[] = [];
  for (const [folder, allowed] of allowedImports()) {
    for (const file of sourcesOf(folder)) {
      for (const [, specifier] of Deno.readTextFileSync(file).matchAll(/(?:from|import) ?\(?"([^"]+)"/g)) {
        const target = relative(ROOT, join(dirname(file), specifier)).split(sep)[0];
        const outside = specifier.startsWith(".") && !allowed.includes(target) && target !== "deno.json";
        const impure = folder === "engine" && /^node:(net|tls|https?|sqlite)$/.test(specifier);
        if (outside || impure) wrong.push(`${relative(ROOT, file)} imports ${specifier}`);
      }
    }
  }
  assert.deepEqual(wrong, []);
});

Deno.test("the architecture page has a row for every folder of source", () => {
  const folders = [...Deno.readDirSync(ROOT)].filter((entry) => entry.isDirectory).map((entry) => entry.name)
    .filter((name) => !/^(\..*|tests|bench|docs|examples|scripts|node_modules)$/.test(name));
  assert.deepEqual(folders.sort(), [...allowedImports().keys()].sort());
});
