import { stripTypeScriptTypes } from "node:module";
import { extname } from "node:path";
import { Hono } from "hono";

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
export function consoleRoutes(): Hono {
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
  const routes = new Hono();
  for (const [path, file] of files) {
    let body: string | undefined;
    routes.get(path, async (c) => {
      body ??= await read(file);
      return c.body(body, 200, { "content-type": CONTENT_TYPES[extname(file.pathname)] });
    });
  }
  return routes;
}

async function read(file: URL): Promise<string> {
  const text = await Deno.readTextFile(file);
  return file.pathname.endsWith(".ts") ? stripTypeScriptTypes(text) : text;
}
