import { Script } from "node:vm";
import * as build from "@jitl/quickjs-wasmfile-release-sync";
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSHandle,
  type QuickJSSyncVariant,
  type QuickJSWASMModule,
  Scope,
} from "quickjs-emscripten-core";
import { formatBytes } from "../../engine/byte_size.ts";
import { formatDuration } from "../../engine/duration.ts";
import { SamovarError } from "../../engine/errors.ts";
import { Decimal } from "../../engine/values/decimal.ts";
import { parseInt64 } from "../../engine/values/int64.ts";
import { parseDate, parseTimestamp } from "../../engine/values/time.ts";
import GUEST from "./guest.js" with { type: "text" };
import { describeThrown, type Library, type Part, type Program, type Thrown } from "./protocol.ts";

const PAGE_BYTES = 65_536;
/** What the QuickJS build starts with. */
const INITIAL_PAGES = 256;
/** QuickJS measures only its stack in WebAssembly's memory, and the thread's own must outlast that. */
const STACK_BYTES = 64 * 1024;
const SLICE_MS = 10;
/** How long after its time limit a script that QuickJS could not interrupt is ended by force. */
const GRACE_MS = 1000;
/** The least time for moving rows and state in and out, which is not the script's own. */
const TRANSFER_MS = 10_000;
const MAX_TIMEOUTS_IN_A_ROW = 3;

/** QuickJS's own memory limit miscounts in WebAssembly, whereas the memory's maximum holds. */
export function loadQuickJs(bytes: number): Promise<QuickJSWASMModule> {
  const wasmMemory = new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum: Math.floor(bytes / PAGE_BYTES) });
  // The package's types describe its CommonJS build.
  const variant = build.default as unknown as QuickJSSyncVariant;
  return newQuickJSWASMModuleFromVariant(newVariant(variant, { wasmMemory }));
}

/** All that a script can ask of the host: text in, text out. */
function serve(action: string, text: string, operand: string): unknown {
  switch (action) {
    case "date":
      return parseDate(text);
    case "timestamp":
      return parseTimestamp(text, "UTC");
    case "plus":
    case "minus":
    case "times":
    case "dividedBy":
    case "modulo":
    case "compare":
      return Decimal.parse(text)[action](Decimal.parse(operand));
    case "round":
    case "truncate":
      return Decimal.parse(text)[action](Number(parseInt64(operand)));
    default:
      return Decimal.parse(text);
  }
}

const WORK = Symbol.for("samovar.script.work");
const callWork = new Script(`globalThis[Symbol.for("${WORK.description}")]()`);

/** QuickJS's built-in loops ignore its interrupt handler, and a busy worker ignores `terminate`, but this stops both. */
function withHardLimit<T>(timeout: number, work: () => T): T {
  Reflect.set(globalThis, WORK, work);
  return callWork.runInThisContext({ timeout });
}

type Outcome = { readonly value: QuickJSHandle; readonly thrown?: undefined } | { readonly thrown: Thrown };

/** One run of a script, in a world of its own. After any method throws, its QuickJS must not be used again. */
export class Sandbox implements Disposable {
  readonly #scope = new Scope();
  readonly #context: QuickJSContext;
  #guest!: QuickJSHandle;
  #script!: QuickJSHandle;
  #deadline = Infinity;
  #interrupted = false;
  #timeouts = 0;

  constructor(
    quickJs: QuickJSWASMModule,
    private readonly program: Program,
    private readonly stopped: () => boolean,
    private readonly library?: Library,
  ) {
    const runtime = this.#scope.manage(quickJs.newRuntime());
    runtime.setMaxStackSize(STACK_BYTES);
    runtime.setInterruptHandler(() => this.#interrupted ||= performance.now() > this.#deadline || stopped());
    this.#context = this.#scope.manage(runtime.newContext());
  }

  /** The first syntax error. Nothing is run. */
  check(): Thrown | undefined {
    return this.#evaluate("setup", true).thrown ?? this.#evaluate("script", true).thrown ??
      this.#evaluate("finish", true).thrown;
  }

  start(state: string): void {
    const context = this.#context, scope = this.#scope;
    const { inputs, outputs, variables, kettle } = this.program, { library } = this;
    const host = scope.manage(context.newFunction("host", (...given) => {
      const [action, text, operand] = given.map((handle) => context.getString(handle));
      if (action === "ask") return context.newString(JSON.stringify(library?.serve(text, JSON.parse(operand)) ?? null));
      return context.newString(String(serve(action, text, operand)));
    }));
    const create = scope.manage(context.evalCode(GUEST, "guest", { type: "global" }).unwrap());
    // Each source is an expression and a semicolon.
    const sources = (library?.sources ?? []).map((source) => source.trimEnd().slice(0, -1));
    using parts = context.evalCode(`[${sources}]`, "guest", { type: "global" }).unwrap();
    using plan = context.newString(JSON.stringify({ inputs, outputs, variables, state, kettle, sliceMs: SLICE_MS }));
    this.#guest = scope.manage(
      this.#required(
        this.#limited(TRANSFER_MS, () => context.callFunction(create, context.undefined, host, plan, parts)),
      ),
    );
    const setup = this.#required(this.#evaluate("setup"));
    if (library) this.#required(this.#call("setUp", TRANSFER_MS, setup)).dispose();
    this.#script = this.#required(this.#evaluate("script"));
  }

  /** From the JSON of rows to that of an `Answer`. */
  process(rows: string): string {
    for (let left = Number(this.#transfer("load", rows)); left > 0;) {
      if (this.stopped()) throw new SamovarError("cancelled", "The script was stopped");
      const outcome = this.#call("work", this.program.timeout + SLICE_MS, this.#script);
      if (outcome.thrown && this.#interrupted) {
        left = this.#giveUp(outcome.thrown, left);
      } else {
        left = this.#required(outcome).consume((count) => this.#context.getNumber(count));
        this.#timeouts = 0;
      }
    }
    return this.#transfer("unload");
  }

  /** Runs a dialect's `finish`, and gives the JSON of an `Answer`. */
  finish(): string {
    this.#required(this.#call("finish", this.program.timeout, this.#required(this.#evaluate("finish")))).dispose();
    return this.#transfer("unload");
  }

  /** The JSON of `state`. */
  save(): string {
    return this.#transfer("save");
  }

  [Symbol.dispose](): void {
    this.#scope.dispose();
  }

  /** Fails the row that was interrupted, and gives how many are left. */
  #giveUp(thrown: Thrown, leftBefore: number): number {
    const left = Number(this.#transfer("giveUp", JSON.stringify(thrown)));
    this.#timeouts = left === leftBefore - 1 ? this.#timeouts + 1 : 1;
    if (this.#timeouts < MAX_TIMEOUTS_IN_A_ROW) return left;
    throw new SamovarError("limit_exceeded", `${describeThrown(thrown)}, on ${MAX_TIMEOUTS_IN_A_ROW} successive rows`);
  }

  #evaluate(part: Part, compileOnly = false): Outcome {
    const source = this.program[part] ?? "", { library } = this;
    const wrapped = library
      ? `(function () {${library.body(source)}\n})`
      : part === "script" && `(function (row) {\n${source}\n})`;
    const options = { type: "global", strict: !library, compileOnly } as const;
    const outcome = this.#limited(
      compileOnly ? TRANSFER_MS : this.program.timeout,
      () => this.#context.evalCode(wrapped || source, wrapped ? `${part}()` : part, options),
    );
    if (!outcome.thrown) this.#scope.manage(outcome.value);
    return outcome;
  }

  #transfer(method: string, text = ""): string {
    // The bindings do not check their allocation, so a text that cannot fit must not be handed to them.
    if (text.length > this.program.memory / 16) throw this.#outOfMemory();
    using argument = this.#context.newString(text);
    using result = this.#required(this.#call(method, Math.max(this.program.timeout, TRANSFER_MS), argument));
    const answer = this.#context.getString(result);
    if (answer === "") throw this.#outOfMemory();
    return answer;
  }

  #call(method: string, ms: number, argument: QuickJSHandle): Outcome {
    return this.#limited(ms, () => this.#context.callMethod(this.#guest, method, [argument]));
  }

  #limited(ms: number, work: () => ReturnType<QuickJSContext["evalCode"]>): Outcome {
    const tooLong = `The script ran for longer than its timeout of ${formatDuration(this.program.timeout)}`;
    this.#deadline = performance.now() + ms;
    this.#interrupted = false;
    try {
      return withHardLimit(ms + GRACE_MS, (): Outcome => {
        const result = work();
        if (!result.error) return { value: result.value };
        const interrupted = this.#interrupted;
        // Reading the error runs code too, which the hard limit still covers.
        [this.#deadline, this.#interrupted] = [Infinity, false];
        const error = result.error.consume((handle) => this.#context.dump(handle));
        this.#interrupted = interrupted;
        if (interrupted) return { thrown: { message: tooLong, stack: error?.stack } };
        if (!error || error.message === "out of memory") throw this.#outOfMemory();
        return { thrown: { message: error.name ? `${error.name}: ${error.message}` : `${error}`, stack: error.stack } };
      });
    } catch (error) {
      if (error instanceof RangeError) throw new SamovarError("limit_exceeded", "The script's calls nest too deeply");
      if (error instanceof WebAssembly.RuntimeError) throw this.#outOfMemory();
      if (performance.now() > this.#deadline) throw new SamovarError("limit_exceeded", tooLong);
      throw error;
    }
  }

  #required(outcome: Outcome): QuickJSHandle {
    if (!outcome.thrown) return outcome.value;
    throw new SamovarError(this.#interrupted ? "limit_exceeded" : "run_failed", describeThrown(outcome.thrown));
  }

  #outOfMemory(): SamovarError {
    const limit = formatBytes(this.program.memory);
    return new SamovarError("limit_exceeded", `The script needs more than its memory of ${limit}`);
  }
}
