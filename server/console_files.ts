import { extname } from "node:path";
import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import type { Context } from "hono";
import { accepts } from "hono/accepts";
import { quoted, SamovarError } from "../engine/errors.ts";
import { type Call, type Route, route } from "./route.ts";

/** The first parts of the paths in console/routes.tsx. */
const SECTIONS = ["dashboards", "workbench", "files", "runs", "rejected", "admin", "account", "new-stream"];

const SCRIPT = "text/javascript; charset=utf-8";
const STYLE = "text/css; charset=utf-8";

interface Built {
  readonly page: string;
  readonly gzipped: ReadonlyMap<string, Uint8Array<ArrayBuffer>>;
}

let building: Promise<Built> | undefined;

/** Built on first use, so that a server whose console nobody opens spends nothing on it. */
function built(): Promise<Built> {
  return building ??= build().catch((error) => {
    building = undefined;
    throw error;
  });
}

async function build(): Promise<Built> {
  const { page, files } = await (await import("./console_bundle.ts")).bundleConsole();
  const gzipped = new Map<string, Uint8Array<ArrayBuffer>>();
  for (const [name, bytes] of files) gzipped.set(name, new Uint8Array(await promisify(gzip)(bytes, { level: 9 })));
  return { page, gzipped };
}

/** One page stands for every view, and shows the one that its address names. */
export async function consolePage(c: Context, status: 200 | 404 = 200): Promise<Response> {
  return c.html((await built()).page, status);
}

/** Whether a person has opened this address in a browser. `Accept` cannot tell, since Java asks for HTML too. */
export function wantsPage({ req }: Context): boolean {
  return req.method === "GET" && !req.path.startsWith("/api/") && req.header("upgrade-insecure-requests") === "1";
}

async function bundledFile(c: Context, name: string): Promise<Response> {
  const bytes = (await built()).gzipped.get(name);
  if (!bytes) throw new SamovarError("not_found", `The console has no file ${quoted(name)}; reload the page`);
  const headers = {
    "content-type": extname(name) === ".css" ? STYLE : SCRIPT,
    "cache-control": "public, max-age=31536000, immutable",
    vary: "accept-encoding",
  };
  return accepts(c, { header: "Accept-Encoding", supports: ["gzip"], default: "identity" }) === "gzip"
    ? c.body(bytes, 200, { ...headers, "content-encoding": "gzip" })
    : c.body(new Uint8Array(await promisify(gunzip)(bytes)), 200, headers);
}

function publicFile(path: string, handle: (call: Call) => Promise<Response>): Route {
  return route({
    method: "GET",
    path,
    summary: "A file of the console",
    access: "public",
    produces: ["*/*"],
    unlisted: true,
    handle,
  });
}

function sourceFile(path: string, source: string, type: string): Route {
  const file = new URL(source, import.meta.url);
  return publicFile(path, async ({ c }) => c.body(await Deno.readTextFile(file), 200, { "content-type": type }));
}

/** The page and its files, which hold no data and so are public. No part of a request ever becomes a path. */
export function consoleRoutes(): Route[] {
  return [
    ...["/", ...SECTIONS.map((section) => `/${section}/*`)].map((path) => publicFile(path, ({ c }) => consolePage(c))),
    sourceFile("/client.js", "../client/mod.js", SCRIPT),
    sourceFile("/console/icon.svg", "../console/icon.svg", "image/svg+xml"),
    publicFile("/console/:name", ({ c, params }) => bundledFile(c, params.name)),
  ];
}
