import { existsSync, readdirSync } from "node:fs";
import { basename, extname, join, relative, sep } from "node:path";
import { isDefinitionFile, isIgnored } from "./files.ts";
import { PROPERTIES_FILE, propertyFolders } from "./properties.ts";

/** An editor's save is several events, and a checkout is many. */
const QUIET_MS = 100;

function foldersOf(folder: string): string[] {
  try {
    const inner = readdirSync(folder, { withFileTypes: true }).filter((entry) =>
      entry.isDirectory() && !isIgnored(entry.name)
    );
    return [folder, ...inner.flatMap(({ name }) => foldersOf(join(folder, name)))];
  } catch {
    return [];
  }
}

/**
 * Calls `onChange` shortly after the project's files change, until the signal aborts. Each folder is watched by
 * itself, since a recursive watch would be woken by every write to the data folder.
 */
export function watchProject(
  directory: string,
  dataDirectory: string,
  onChange: () => void,
  signal: AbortSignal,
): void {
  const root = Deno.realPathSync(directory), data = Deno.realPathSync(dataDirectory);
  const watchers = new Map<string, Deno.FsWatcher>();
  let timer: ReturnType<typeof setTimeout> | undefined;

  // A folder that is moved or removed gives one event, for itself, and by then only its name tells what it was.
  const matters = (path: string, kind: Deno.FsEvent["kind"]): boolean =>
    [PROPERTIES_FILE, ".kettle"].includes(basename(path)) ||
    !relative(root, path).split(sep).some(isIgnored) &&
      (isDefinitionFile(path) || (kind !== "modify" && extname(path) === ""));

  const changed = (): void => {
    clearTimeout(timer);
    if (!signal.aborted) timer = setTimeout(() => (watchFolders(), onChange()), QUIET_MS);
  };

  const follow = async (folder: string): Promise<void> => {
    const watcher = Deno.watchFs(folder, { recursive: false });
    watchers.set(folder, watcher);
    for await (const { kind, paths, flag } of watcher) {
      if (flag === "rescan" || (kind !== "access" && paths.some((path) => matters(path, kind)))) changed();
      // One that is made again under the same name needs a new watch.
      if (kind !== "access" && kind !== "modify" && paths.includes(folder)) break;
    }
    if (watchers.get(folder) === watcher) watchers.delete(folder);
  };

  const watchFolders = (): void => {
    const folders = new Set(
      signal.aborted ? [] : [
        ...foldersOf(root).filter((folder) => folder === root || folder !== data),
        ...propertyFolders(root).filter((folder) => existsSync(folder)),
      ],
    );
    for (const [folder, watcher] of watchers) {
      if (folders.delete(folder)) continue;
      watchers.delete(folder);
      watcher.close();
    }
    // A watch that fails is made again at the next change.
    for (const folder of folders) follow(folder).catch(() => watchers.delete(folder));
  };

  signal.addEventListener("abort", () => (clearTimeout(timer), watchFolders()), { once: true });
  watchFolders();
}
