import { resolve } from "node:path";
import { batchOf } from "../engine/batch.ts";
import type { RunListener, StepReport } from "../engine/events.ts";
import type { Log } from "../engine/log.ts";
import type { Field } from "../engine/types.ts";
import type { Host } from "../services/host.ts";
import { Project } from "../services/project/project.ts";
import { runOnce } from "../services/run_once.ts";
import type { Assignments, Format } from "./arguments.ts";
import { dataFolderOf, openMartOrWarn } from "./data_folder.ts";
import { localUser } from "./local_user.ts";
import { type ResultWriter, resultWriter } from "./result_writer.ts";
import { stopSignal } from "./signals.ts";
import { Table } from "./table.ts";
import { ignoreClosedOutput, tell, tellFailure } from "./terminal.ts";

export interface RunOptions {
  param?: Assignments;
  var?: Assignments;
  print?: string;
  format: Format;
  data?: string;
}

export async function run(path: string, options: RunOptions, log: Log): Promise<number> {
  const outputClosed = new AbortController();
  const signal = AbortSignal.any([stopSignal(), outputClosed.signal]);
  const file = resolve(path);
  const { param: parameters = {}, var: variables = {} } = options;
  const project = await Project.around(file, { variables });
  const definition = await project.load(file), dataDirectory = dataFolderOf(project.directory, options.data);
  await using parts = new AsyncDisposableStack();
  let host: Promise<Host> | undefined;
  const listener: RunListener = (event) => mart.listener(event);
  const openHost = async (): Promise<Host> => {
    const { Host } = await import("../services/host.ts");
    return parts.adopt(await Host.open({ project, dataDirectory, log, listener }), (opened) => opened.stop());
  };
  // A file that cannot run fails here, before a data folder is made for it.
  const compiled = await project.compile(definition, parameters, {
    planQuery: async (...query) => (await (host ??= openHost())).planQuery(...query),
  });
  const mart = parts.adopt(
    await openMartOrWarn(dataDirectory, project.settings.timeZone, log),
    (opened) => opened.close(),
  );

  let writer: ResultWriter | undefined;
  // From the run's last event, which comes however it ends.
  let steps: readonly StepReport[] = [];
  try {
    const status = await runOnce(compiled, {
      print: options.print === undefined ? undefined : {
        step: options.print,
        begin: (fields) => void (writer = resultWriter(options.format, fields)),
        rows: (batch) =>
          writer!.rows(batch).catch((error) => {
            ignoreClosedOutput(error);
            outputClosed.abort(error);
          }),
      },
      user: localUser(),
      log,
      listener(event): void {
        listener(event);
        if (event.type === "ended" && !event.run.parent && event.run.file === definition.file) {
          steps = event.outcome.steps;
        }
      },
      signal,
    });
    if (outputClosed.signal.aborted) return 0;

    // Stopping is how a stream ends. Any other run that is stopped has left work undone.
    const finished = status === "end" || compiled.steps.some((step) => step.streaming);
    await (finished ? writer?.end() : writer?.abandon())?.catch(ignoreClosedOutput);
    tellCounts(steps);
    if (!finished) tellFailure("error: The run was stopped before it finished");
    return finished ? 0 : 1;
  } catch (error) {
    await writer?.abandon().catch(ignoreClosedOutput);
    tellCounts(steps);
    throw error;
  }
}

const COUNTS = ["input", "read", "written", "output", "rejected", "errors"] as const;

function tellCounts(steps: readonly StepReport[]): void {
  if (steps.length === 0) return;
  const fields: Field[] = [
    { name: "step", type: "string" },
    ...[...COUNTS, "ms"].map((name): Field => ({ name, type: "integer" })),
  ];
  const rows = steps.map((step) => [step.name, ...COUNTS.map((name) => step.counters[name]), Math.round(step.busyMs)]);
  tell(...new Table(fields).lines([batchOf(fields, rows)]));
}
