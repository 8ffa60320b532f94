import { parentPort, workerData } from "node:worker_threads";
import { messageOf, SamovarError } from "../../engine/errors.ts";
import type { Library, Program, Thrown } from "./protocol.ts";
import { loadQuickJs, Sandbox } from "./sandbox.ts";

const { memory, stop } = workerData as { memory: number; stop: SharedArrayBuffer };
const loading = loadQuickJs(memory), flag = new Int32Array(stop);
const stopped = (): boolean => Atomics.load(flag, 0) !== 0;
let quickJs: Awaited<typeof loading>, sandbox: Sandbox;

async function libraryOf({ kettle }: Program): Promise<Library | undefined> {
  return kettle && (await import("./kettle/mod.ts")).KETTLE_LIBRARY;
}

const actions = {
  async check(program: Program): Promise<Thrown | undefined> {
    sandbox = new Sandbox(quickJs, program, stopped, await libraryOf(program));
    return sandbox.check();
  },
  async start(program: Program, state: string): Promise<void> {
    sandbox = new Sandbox(quickJs, program, stopped, await libraryOf(program));
    sandbox.start(state);
  },
  process: (rows: string): string => sandbox.process(rows),
  finish: (): string => sandbox.finish(),
  save: (): string => sandbox.save(),
  end: (): void => sandbox[Symbol.dispose](),
};

export type Actions = typeof actions;

parentPort!.on("message", async ({ action, operands }: { action: keyof Actions; operands: unknown[] }) => {
  try {
    quickJs = await loading;
    parentPort!.postMessage({ result: await Reflect.apply(actions[action], undefined, operands) });
  } catch (error) {
    const code = error instanceof SamovarError ? error.code : "run_failed";
    parentPort!.postMessage({ failure: { code, message: messageOf(error) } });
  }
});
