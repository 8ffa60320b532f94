import * as z from "zod";
import { duration, formatDuration } from "../../engine/duration.ts";
import { SamovarError } from "../../engine/errors.ts";
import { defineEntry, type EntryIo } from "../../engine/jobs/entry.ts";
import { namedValues } from "../../engine/options.ts";
import { FILE_ESCAPES } from "../files/file.ts";
import { runProgram } from "../../engine/program.ts";

const SHELL_NAME = /^[A-Za-z_]\w*$/;
const MAX_LINES_PER_SECOND = 1000;

export const shell = defineEntry({
  type: "shell",
  description: "Runs a program or a script, writes its output to the log, and fails unless it exits with 0. A " +
    "variable's value is never read as shell text. The program and all that it started are ended when it exits, " +
    "times out or is stopped. It inherits the environment, except for names that begin with `SAMOVAR_`.",
  example: `name: pack
type: shell
command: [gzip, --force, --, out/sales.csv]
timeout: 5m`,
  options: z.strictObject({
    command: z.array(z.string(), 'write a list such as [gzip, out.csv], or give shell text as "script"').min(1)
      .optional().describe("A program and its arguments. No shell reads them, so each stays one argument."),
    script: z.string().min(1).optional().describe(
      'Text for `sh -e`, in place of `command`. The variables that it names as `"${NAME}"` reach it in its environment.',
    ),
    shell: z.array(z.string()).min(1).default(["/bin/sh", "-ec"]).describe("The program that is given `script`."),
    env: namedValues(z.string()).optional().describe("More environment variables."),
    directory: z.string().min(1).default(".").describe("Where it runs, relative to the job's file."),
    timeout: duration.prefault("1h").describe("How long it may take; 0 for no limit."),
  }).refine(({ command, script }) => !command !== !script, 'A shell entry needs either "command" or "script"'),
  unexpanded: ["script"],
  escapes: { directory: FILE_ESCAPES.file },
  async run({ command, script, shell, env: given = new Map(), directory, timeout }, io) {
    const env = new Map(Object.entries(Deno.env.toObject()).filter(([name]) => !name.startsWith("SAMOVAR_")));
    const late = new AbortController(), output = outputLog(io);
    const cancel = timeout > 0 ? io.clock.after(timeout, () => late.abort()) : undefined;
    try {
      const { code, signal } = await runProgram({
        command: command ?? [...shell, exported(script!, io, env)],
        cwd: io.resolvePath(directory),
        env: Object.fromEntries([...env, ...given]),
        clock: io.clock,
        signal: AbortSignal.any([io.signal, late.signal]),
        line: output.line,
      });
      io.signal.throwIfAborted();
      if (late.signal.aborted) throw new SamovarError("run_failed", `It did not end within ${formatDuration(timeout)}`);
      const how = signal ? `It was ended by ${signal}` : `It exited with ${code}`;
      return { exitStatus: code, error: code === 0 ? undefined : how + output.lastError };
    } finally {
      cancel?.();
    }
  },
});

/** Puts the script's variables into `env`. One whose name the shell cannot spell gets another. */
function exported(script: string, io: EntryIo, env: Map<string, string>): string {
  return script.replace(/\$\{([^${}]+)\}/g, (reference, name: string, offset: number) => {
    const value = io.variables.get(name);
    if (value === undefined) return reference;
    const alias = SHELL_NAME.test(name) ? name : `SAMOVAR_VALUE_${offset}`;
    env.set(alias, value ?? "");
    return `\${${alias}}`;
  });
}

function outputLog({ clock, log }: EntryIo): { lastError: string; line(text: string, stream: string): void } {
  let since = -Infinity, count = 0;
  const output = {
    lastError: "",
    line(text: string, stream: string): void {
      if (stream === "stderr") output.lastError = `: ${text}`;
      if (clock.elapsed() - since >= 1000) [since, count] = [clock.elapsed(), 0];
      if (++count <= MAX_LINES_PER_SECOND) log(stream === "stderr" ? "warn" : "info", text);
      else if (count === MAX_LINES_PER_SECOND + 1) log("warn", "Further output of this second is not shown");
    },
  };
  return output;
}
