import { extname, relative, sep } from "node:path";
import { isIgnored, isYaml } from "./files.ts";

/** An editor's save is several events, and a checkout is many. */
const QUIET_MS = 100;

/** Calls `onChange` shortly after the project's files change, until the signal aborts. */
export function watchProject(directory: string, onChange: () => void, signal: AbortSignal): void {
  if (signal.aborted) return;
  const root = Deno.realPathSync(directory);
  const watcher = Deno.watchFs(root, { recursive: true });
  let timer: ReturnType<typeof setTimeout> | undefined;
  const changed = (): void => {
    clearTimeout(timer);
    if (!signal.aborted) timer = setTimeout(onChange, QUIET_MS);
  };
  signal.addEventListener("abort", () => {
    clearTimeout(timer);
    watcher.close();
  }, { once: true });

  // A folder that is moved or removed gives one event, for itself, and by then only its name tells what it was.
  const matters = (path: string, kind: Deno.FsEvent["kind"]): boolean =>
    !relative(root, path).split(sep).some(isIgnored) && (isYaml(path) || (kind !== "modify" && extname(path) === ""));

  const follow = async (): Promise<void> => {
    while (!signal.aborted) {
      try {
        for await (const { kind, paths, flag } of watcher) {
          if (flag === "rescan" || (kind !== "access" && paths.some((path) => matters(path, kind)))) changed();
        }
        return;
      } catch {
        // Events may have been lost, so look at the files again and go on listening.
        changed();
        await new Promise((resolve) => setTimeout(resolve, 10 * QUIET_MS));
      }
    }
  };
  follow();
}
