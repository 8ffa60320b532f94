// Finds the transformation or job that a step or an entry runs.
import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { quoted } from "../engine/errors.ts";
import type { Element } from "./element.ts";
import type { KettleFile } from "./step.ts";
import { hasVariables, pathOf, plain } from "./text.ts";

type Kind = "transformation" | "job";

const OWN_FOLDER = /^\$\{Internal\.(?:Entry\.Current|(Transformation|Job)\.Filename)\.Directory\}(?:\/+|$)/;
const HAS_EXTENSION = /\.(ktr|kjb|hpl|hwf|xml|ya?ml)$/i;

/** The `file` option that names the child: relative to this file where it can be, and with any other variables left in. */
export function childFileOf(file: KettleFile, xml: Element, kind: Kind): string {
  const method = xml.child("specification_method"), how = method.text()?.trim().toLowerCase();
  const path = xml.child("filename", "transformationPath", "pipelinePath");
  const name = xml.child("transname", "trans_name", "jobname", "job_name");
  const extension =
    (file.isHop ? { transformation: ".hpl", job: ".hwf" } : { transformation: ".ktr", job: ".kjb" })[kind];
  const isByName = how === "rep_name" || how === "rep_ref";
  if (name.text() && (isByName || !path.text())) {
    const folder = xml.text("directory", "directory_path") ?? "/";
    return inRepository(file, pathOf(`${folder}/${name.content}`).replace(HAS_EXTENSION, "") + extension, name);
  }
  if (how === "rep_ref" && !path.text()) {
    throw method.unsupported(`Naming a ${kind} by its id in a repository`, "name it by its file");
  }
  if (!path.text()?.trim()) throw path.invalid(`It names no ${kind} to run`);
  const written = pathOf(path.content), own = withoutOwnFolder(file, written);
  if (HAS_EXTENSION.test(own)) return movedHere(file, own) ?? own;
  if (own.endsWith("}")) return own;
  // Since Kettle 8, a path in a repository stands in the same place, without an extension.
  return own.startsWith("/") ? inRepository(file, written + extension, path) : own + extension;
}

/** The child's absolute path, unless only a run can tell it. */
export function childPathOf(file: KettleFile, xml: Element, kind: Kind): string | undefined {
  const child = childFileOf(file, xml, kind).replaceAll("${PROJECT_HOME}", () => projectOf(file));
  return hasVariables(child) ? undefined : resolve(dirname(file.path), child);
}

/** Spoon saves the whole path on its author's machine. If nothing is there, the child came along with this file. */
function movedHere(file: KettleFile, path: string): string | undefined {
  if (!/^\/?([A-Za-z]:)?\//.test(path) || hasVariables(path) || existsSync(path)) return undefined;
  const here = dirname(file.path), parts = path.split("/").filter(Boolean);
  if (parts.includes("..")) return undefined;
  for (let skipped = 0; skipped < parts.length; skipped++) {
    for (let folder = here;; folder = dirname(folder)) {
      const found = join(folder, ...parts.slice(skipped)), isBare = skipped === parts.length - 1;
      if (found !== file.path && existsSync(found)) return plain(relative(here, found));
      // A name without any of its folders says too little to look for it further away.
      if (isBare || !folder.startsWith(projectOf(file) + sep)) break;
    }
  }
}

function projectOf({ project, path }: KettleFile): string {
  return project ?? dirname(path);
}

function withoutOwnFolder({ root }: KettleFile, path: string): string {
  const own = root.tag === "job" || root.tag === "workflow" ? "Job" : "Transformation";
  return path.replace(OWN_FOLDER, (whole, of = own) => of === own ? "" : whole);
}

/** The project's file of that name whose folders end most like the repository's. */
function inRepository(file: KettleFile, path: string, at: Element): string {
  const own = withoutOwnFolder(file, path), here = dirname(file.path), project = projectOf(file), name = basename(path);
  if (own !== path && (hasVariables(own) || existsSync(join(here, own)))) return own;
  if (hasVariables(name)) return join(plain(relative(here, project)), path);
  const wanted = foldersOf(own === path ? path : relative(project, join(here, own)));
  const found = filesNamed(project, name.toLowerCase()).map((each) => {
    const folders = foldersOf(relative(project, each)), differs = folders.findIndex((name, i) => name !== wanted[i]);
    const shared = differs < 0 ? folders.length : differs;
    const fits = shared > 0 || folders.length === 0 || wanted.length === 0 || hasVariables(wanted[0]);
    return { path: each, score: fits ? shared + (differs < 0 && shared === wanted.length ? 0.5 : 0) : -1 };
  });
  const best = Math.max(0, ...found.map(({ score }) => score)), tied = found.filter(({ score }) => score === best);
  const exact = tied.filter(({ path }) => basename(path) === name), chosen = exact.length > 0 ? exact : tied;
  if (chosen.length === 1) return plain(relative(here, chosen[0].path));
  const listed = (files: typeof found): string =>
    files.map(({ path }) => quoted(relative(project, path), 200)).join(", ");
  const what = quoted(path.replace(/\/+/g, "/"), 200);
  if (chosen.length > 1) throw at.invalid(`The repository's ${what} could be any of ${listed(chosen)}`);
  const advice = found.length > 0 ? `${listed(found)} is in another folder` : "export it there";
  throw at.invalid(`The repository's ${what} is not in the project's folder; ${advice}`);
}

/** Innermost first. */
function foldersOf(path: string): string[] {
  return dirname(path).toLowerCase().split("/").filter((name) => name && name !== ".").reverse();
}

function filesNamed(folder: string, name: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    if (entry.name.startsWith(".") || entry.name === "node_modules") return [];
    if (entry.isDirectory()) return filesNamed(join(folder, entry.name), name);
    return entry.name.toLowerCase() === name ? [join(folder, entry.name)] : [];
  }).sort();
}
