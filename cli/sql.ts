import { parseDuration } from "../engine/duration.ts";
import { quoted, SamovarError } from "../engine/errors.ts";
import type { Log } from "../engine/log.ts";
import type { SqlRequest } from "../wire/http.ts";
import type { WindowJson } from "../wire/live.ts";
import { type Assignments, type Format, UsageError } from "./arguments.ts";
import { failureLines } from "./failure.ts";
import type { FolderOptions } from "./folder_source.ts";
import { resultWriter } from "./result_writer.ts";
import { remoteOf, type RemoteOptions } from "./server_client.ts";
import { stopSignal } from "./signals.ts";
import type { SqlSource } from "./sql_source.ts";
import { ignoreClosedOutput, tellFailure } from "./terminal.ts";
import { writeWindows } from "./window_writer.ts";

export interface SqlOptions extends FolderOptions, RemoteOptions, Partial<WindowJson> {
  param?: Assignments;
  format: Format;
  maxRows?: number;
  follow?: boolean;
}

export async function sql(query: string, options: SqlOptions, log: Log): Promise<number> {
  const window = windowOf(options);
  if (window && !options.follow && !options.url) {
    throw new UsageError("Only a server has closed windows; name one with --url, or add --follow to wait for them");
  }
  const remote = remoteOf(options, log), signal = stopSignal();
  await using source = remote
    ? (await import("./server_source.ts")).openServer(remote)
    : await (await import("./folder_source.ts")).openFolder(options, log);

  const request = { sql: query, parameters: options.param };
  try {
    if (window && options.follow) {
      await writeWindows(options.format, await source.follow({ ...request, window }, signal), log);
    } else {
      await writeResult(source, { ...request, window, maxRows: options.maxRows }, options.format, signal);
    }
    return 0;
  } catch (error) {
    if (options.follow && signal.aborted) return 0;
    if (!(error instanceof SamovarError)) throw error;
    tellFailure(...failureLines(error, query));
    return 1;
  }
}

async function writeResult(source: SqlSource, request: SqlRequest, format: Format, signal: AbortSignal): Promise<void> {
  const { fields, batches } = await source.query(request, signal);
  const writer = resultWriter(format, fields);
  try {
    for await (const batch of batches) {
      signal.throwIfAborted();
      await writer.rows(batch);
    }
  } catch (error) {
    await writer.abandon().catch(ignoreClosedOutput);
    throw error;
  }
  await writer.end();
}

function windowOf(options: SqlOptions): WindowJson | undefined {
  const { mode, size, every, limit, emit, timeZone } = options;
  if (size === undefined) {
    const stray = Object.entries({ follow: options.follow, mode, every, limit, emit, "time-zone": timeZone }).find((
      [, value],
    ) => value !== undefined)?.[0];
    if (stray) throw new UsageError(`--${stray} needs a window, such as --size 10s or --size 100`);
    return undefined;
  }
  for (const [name, length] of Object.entries({ size, every, limit, emit })) {
    if (length !== undefined && parseDuration(length) === undefined) {
      throw new UsageError(`--${name} takes a row count or a duration such as 10s, not ${quoted(String(length))}`);
    }
  }
  return { mode: mode ?? (typeof size === "number" ? "rows" : "time"), size, every, limit, emit, timeZone };
}
