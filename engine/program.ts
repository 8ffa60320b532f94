import { type Clock, sleep } from "./clock.ts";
import { quoted, SamovarError } from "./errors.ts";

/** Between asking a program to end and making it. */
const GRACE_MS = 3000;
const MAX_LINE_LENGTH = 65_536;

export interface Program {
  readonly command: readonly string[];
  readonly cwd: string;
  readonly env: Record<string, string>;
  readonly clock: Clock;
  /** Ends the program and all that it has started. */
  readonly signal: AbortSignal;
  line(text: string, stream: "stdout" | "stderr"): void;
}

/** Runs a program in a process group of its own, which is gone when this resolves. */
export async function runProgram(program: Program): Promise<Deno.CommandStatus> {
  const { clock, signal, line } = program;
  signal.throwIfAborted();
  const child = spawn(program), abandoned = new AbortController();
  const output = Promise.allSettled(
    (["stdout", "stderr"] as const).map((name) => readLines(child[name], abandoned.signal, (text) => line(text, name))),
  );
  const stopped = Promise.withResolvers<unknown>();
  signal.addEventListener("abort", stopped.resolve);
  await Promise.race([child.status, stopped.promise]);
  signal.removeEventListener("abort", stopped.resolve);

  const over = new AbortController(), grace = sleep(clock, GRACE_MS, over.signal);
  signalGroup(child, "SIGTERM");
  await Promise.race([Promise.all([child.status, output]), grace]);
  signalGroup(child, "SIGKILL");
  over.abort();
  // A daemon that has left the group may hold the pipes open for ever.
  abandoned.abort();
  await output;
  return await child.status;
}

function spawn({ command: [name, ...args], cwd, env }: Program): Deno.ChildProcess {
  const pipes = { stdin: "null", stdout: "piped", stderr: "piped" } as const;
  try {
    return new Deno.Command(name, { args, cwd, env, clearEnv: true, detached: true, ...pipes }).spawn();
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
    throw new SamovarError("not_found", `There is no program ${quoted(name)}, or no folder ${quoted(cwd, 200)}`);
  }
}

function signalGroup({ pid }: Deno.ChildProcess, signal: Deno.Signal): void {
  try {
    Deno.kill(-pid, signal);
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  }
}

async function readLines(
  stream: ReadableStream<Uint8Array<ArrayBuffer>>,
  signal: AbortSignal,
  line: (text: string) => void,
): Promise<void> {
  let rest = "";
  const write = (chunk: string): void => {
    const lines = (rest + chunk).split(/[\r\n]+/);
    rest = lines.pop()!.slice(0, MAX_LINE_LENGTH);
    for (const text of lines) if (text) line(text);
  };
  await stream.pipeThrough(new TextDecoderStream(), { signal }).pipeTo(new WritableStream({ write }))
    .finally(() => write("\n"));
}
