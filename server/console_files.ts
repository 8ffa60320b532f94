import { stripTypeScriptTypes } from "node:module";
import { extname } from "node:path";
import { type Route, route } from "./route.ts";

const CONSOLE = new URL("../console/", import.meta.url);
const CLIENT = new URL("../client/mod.js", import.meta.url);

const CONTENT_TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".ts": "text/javascript; charset=utf-8",
  ".svg": "image/svg+xml",
};

/** The page and its files, which hold no data and so are public. No part of a request ever becomes a path. */
export function consoleRoutes(): Route[] {
  const files = new Map<string, URL>([
    ["/", new URL("index.html", CONSOLE)],
    ["/client.js", CLIENT],
    // Where the console's own relative import of it leads.
    ["/client/mod.js", CLIENT],
    ["/console/uplot.js", new URL(import.meta.resolve("uplot/dist/uPlot.iife.min.js"))],
    ["/console/uplot.css", new URL(import.meta.resolve("uplot/dist/uPlot.min.css"))],
  ]);
  for (const { name } of Deno.readDirSync(CONSOLE)) {
    if (extname(name) in CONTENT_TYPES && !name.endsWith("_test.ts")) {
      files.set(`/console/${name}`, new URL(name, CONSOLE));
    }
  }
  return [...files].map(([path, file]) => {
    const type = CONTENT_TYPES[extname(file.pathname)];
    let body: string | undefined;
    return route({
      method: "GET",
      path,
      summary: "A file of the console",
      access: "public",
      produces: [type],
      unlisted: true,
      handle: async ({ c }) => c.body(body ??= await read(file), 200, { "content-type": type }),
    });
  });
}

async function read(file: URL): Promise<string> {
  const text = await Deno.readTextFile(file);
  return file.pathname.endsWith(".ts") ? stripTypeScriptTypes(text) : text;
}
