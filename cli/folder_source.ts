import { resolve } from "node:path";
import type { Log } from "../engine/log.ts";
import type { Caller, Subscription } from "../services/api.ts";
import { Host } from "../services/host.ts";
import { dataFolderOf } from "../services/project/files.ts";
import { Project } from "../services/project/project.ts";
import type { Assignments } from "./arguments.ts";
import { martOf } from "./data_folder.ts";
import { problemLine } from "./failure.ts";
import { localUser } from "./local_user.ts";
import type { Following, SqlSource } from "./sql_source.ts";

/** Windows beyond this much unprinted output become a gap. */
const BACKLOG_BYTES = 16 * 1024 * 1024;

export interface FolderOptions {
  dir?: string;
  data?: string;
  var?: Assignments;
}

/** Queries a project in this process. Whoever can read its files can read its services, so the caller is an admin. */
export async function openFolder(options: FolderOptions, log: Log): Promise<SqlSource> {
  const directory = resolve(options.dir ?? ".");
  const project = await Project.open(directory, { variables: options.var, data: options.data });
  const dataDirectory = dataFolderOf(directory, options.data);

  await using opening = new AsyncDisposableStack();
  const mart = opening.use(martOf(project, dataDirectory, log));
  const host = await Host.open({ project, dataDirectory, log, listener: mart.listener, mart });
  opening.defer(() => host.stop());
  for (const problem of host.problems) log("warn", problemLine(problem));

  const parts = opening.move();
  const caller: Caller = { name: localUser(), roles: ["admin"] };
  return {
    query: (request, signal) => host.query(request, caller, signal),
    async follow(request, signal): Promise<Following> {
      const subscription = await host.subscribe(request, caller);
      return { fields: subscription.fields, frames: framesOf(subscription, signal) };
    },
    [Symbol.asyncDispose]: () => parts.disposeAsync(),
  };
}

async function* framesOf(subscription: Subscription, signal: AbortSignal): Following["frames"] {
  const backlog: Uint8Array[] = [];
  let bytes = 0;
  let failure: unknown;
  let wake = (): void => {};
  const unwatch = subscription.watch({
    offer(frame): boolean {
      if (bytes > BACKLOG_BYTES) return false;
      backlog.push(frame);
      bytes += frame.length;
      wake();
      return true;
    },
    fail(error): void {
      failure = error;
      wake();
    },
  });
  signal.addEventListener("abort", () => wake(), { once: true });
  const decoder = new TextDecoder();
  try {
    while (true) {
      signal.throwIfAborted();
      const frame = backlog.shift();
      if (frame) {
        bytes -= frame.length;
        yield JSON.parse(decoder.decode(frame));
      } else if (failure) throw failure;
      else await new Promise<void>((resolve) => wake = resolve);
    }
  } finally {
    unwatch();
  }
}
