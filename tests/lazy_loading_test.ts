import assert from "node:assert/strict";
import { dirname, join, relative } from "node:path";
import { STEP_LOADERS } from "../services/project/step_types.ts";
import { ROOT } from "./support/project.ts";

/** The files and libraries that these load at once, which leaves out `import()` and imports of types. */
function loadedBy(...entries: string[]) {
  const files = new Set(entries), libraries = new Set<string>();
  for (const file of files) {
    const source = Deno.readTextFileSync(join(ROOT, file));
    for (const [, specifier] of source.matchAll(/^(?:import|export) (?!type )(?:[^;"]* from )?"([^"]+)"/gm)) {
      if (specifier.startsWith(".")) files.add(relative(ROOT, join(ROOT, dirname(file), specifier)));
      else if (!specifier.startsWith("node:")) libraries.add(specifier.match(/^(@[^/]+\/)?[^/]+/)![0]);
    }
  }
  return { files: [...files], libraries: [...libraries].sort() };
}

const SERVER = ["main.ts", "cli/serve.ts", "mart/store.ts"];
const ONE_STREAM = ["steps/parse/parse_json.ts", "steps/source/stream_input.ts", "streaming/mqtt/consumer.ts"];

Deno.test("a server with one MQTT stream loads only the libraries that it needs", () => {
  assert.deepEqual(loadedBy(...SERVER, ...ONE_STREAM).libraries, [
    "@hono/node-server",
    "commander",
    "fastest-levenshtein",
    "hono",
    "kysely",
    "lru-cache",
    "ws",
    "yaml",
    "zod",
  ]);
});

Deno.test("it loads no other step, no job entry, and nothing of Kettle's files or of Spark", () => {
  const { files } = loadedBy(...SERVER, ...ONE_STREAM);
  const declaring = files.filter((file) => /= define(Step|Entry)\(/.test(Deno.readTextFileSync(join(ROOT, file))));
  assert.deepEqual(declaring.sort(), ONE_STREAM);
  assert.deepEqual(files.filter((file) => /^(kettle|spark)\//.test(file)), ["spark/connection.ts"]);
});

Deno.test("each step is registered under its own type", async () => {
  for (const [type, load] of Object.entries(STEP_LOADERS)) assert.equal((await load()).type, type);
});
