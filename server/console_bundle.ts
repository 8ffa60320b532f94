import { createRequire } from "node:module";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import * as esbuild from "esbuild";

/** With links followed, as esbuild names files. */
const CONSOLE = Deno.realPathSync(new URL("../console", import.meta.url));

/** esbuild looks in node_modules, so it is shown each package's folder in Deno's cache and goes on from there. */
const denoCache: esbuild.Plugin = {
  name: "deno-cache",
  setup(build): void {
    build.onResolve({ filter: /^[@a-z][^:]*$/ }, ({ path, importer, kind, pluginData }) => {
      if (pluginData === denoCache) return;
      const [, name, rest] = /^((?:@[^/]+\/)?[^/]+)(.*)$/.exec(path)!;
      const { folder, hasExports } = packageOf(name, importer);
      // A package with `exports` may import itself by name.
      return build.resolve(hasExports ? path : `.${rest || "/"}`, { resolveDir: folder, kind, pluginData: denoCache });
    });
  },
};

function packageOf(name: string, importer: string): { folder: string; hasExports: boolean } {
  const isOurs = importer.startsWith(CONSOLE);
  let folder = isOurs ? fileURLToPath(import.meta.resolve(name)) : createRequire(importer).resolve(name);
  // The cache keeps a package in NAME/VERSION.
  while (!dirname(folder).endsWith(join("/", name)) || !/^\d/.test(basename(folder))) {
    if (folder === dirname(folder)) throw new Error(`Cannot find the package ${name} in Deno's cache`);
    folder = dirname(folder);
  }
  return { folder, hasExports: "exports" in JSON.parse(Deno.readTextFileSync(join(folder, "package.json"))) };
}

export interface Bundle {
  /** index.html, which names the files. */
  readonly page: string;
  /** By name, each of which holds a hash of the content. */
  readonly files: ReadonlyMap<string, Uint8Array>;
}

/** Builds the console in memory. Each view is a file of its own, and all share one style sheet. */
export async function bundleConsole(): Promise<Bundle> {
  const { outputFiles, metafile } = await esbuild.build({
    absWorkingDir: CONSOLE,
    entryPoints: ["main.tsx"],
    outdir: "bundle",
    entryNames: "[name]-[hash]",
    write: false,
    metafile: true,
    bundle: true,
    splitting: true,
    minify: true,
    format: "esm",
    target: ["chrome111", "firefox115", "safari16.4"],
    jsx: "automatic",
    jsxImportSource: "preact",
    tsconfigRaw: {},
    logLevel: "silent",
    plugins: [denoCache],
  }).finally(esbuild.stop);
  const [script, { cssBundle }] = Object.entries(metafile.outputs).find(([, file]) => file.entryPoint === "main.tsx")!;
  const page = (await Deno.readTextFile(join(CONSOLE, "index.html")))
    .replace("main.js", basename(script)).replace("main.css", basename(cssBundle!));
  return { page, files: new Map(outputFiles.map(({ path, contents }) => [basename(path), contents])) };
}
