import { once } from "node:events";
import { SamovarError } from "../engine/errors.ts";
import type { CompiledStep, CompiledTransformation, StepIo } from "../engine/step.ts";
import { Application, type Spark } from "./application.ts";
import type { Placement, SparkStep } from "./placement.ts";
import { type Output, Program } from "./program.ts";
import { countRows, isUnhandled, piecesOf, putOut, withStandIns } from "./stand_ins.ts";

export function programsOf(compiled: CompiledTransformation, placement: Placement): Program[] {
  const stages = Map.groupBy(placement.values(), ({ stage }) => stage);
  return Array.from(stages.values(), (steps) => new Program(compiled, steps));
}

/** A transformation that ends, with its work on Spark. */
export function finiteOnSpark(
  compiled: CompiledTransformation,
  placement: Placement,
  spark: Spark,
): CompiledTransformation {
  // The steps of one run share its evaluation.
  const runs = new WeakMap<object, Map<number, StageRun>>();
  const run = (step: SparkStep, io: StepIo): Promise<void> =>
    runs.getOrInsert(io.evaluation, new Map())
      .getOrInsertComputed(step.stage, () => new StageRun(compiled, spark)).join(step, io);
  return withStandIns(compiled, placement, run, (hop, { stage }) => placement.get(hop.step)?.stage === stage);
}

interface Member {
  readonly placed: SparkStep;
  readonly io: StepIo;
  failure?: unknown;
}

/** One application, for those steps of a stage that take part in a run. It ends when all of them are stopped. */
class StageRun {
  readonly #members = new Map<CompiledStep, Member>();
  readonly #stop = new AbortController();
  #failed = false;
  /** A run starts all its steps in one turn, so by then they have joined. */
  readonly #done = Promise.resolve().then(() => this.#run());

  constructor(readonly compiled: CompiledTransformation, readonly spark: Spark) {}

  async join(placed: SparkStep, io: StepIo): Promise<void> {
    const member: Member = { placed, io };
    this.#members.set(placed.step, member);
    io.signal.addEventListener("abort", () => {
      if (this.#members.values().every((each) => each.io.signal.aborted)) this.#stop.abort(io.signal.reason);
    });
    await this.#done;
    if (member.failure) throw member.failure;
    // Its readers must not take a failed application's rows to be all.
    if (this.#failed && !io.signal.aborted) await once(io.signal, "abort");
  }

  /** A failure is that of one step: the one to blame, or else the first that is still running. */
  async #run(): Promise<void> {
    const members = [...this.#members.values()];
    try {
      await this.#work(members);
    } catch (error) {
      const running = members.find(({ io }) => !io.signal.aborted);
      if (running && !members.some(({ failure }) => failure)) running.failure = error;
      this.#failed = true;
    }
  }

  async #work(members: readonly Member[]): Promise<void> {
    const { compiled } = this, { clock, log, evaluation } = members[0].io;
    const program = new Program(compiled, members.map(({ placed }) => placed));
    const ioOf = (step: CompiledStep): StepIo => this.#members.get(step)!.io;
    const returned = new Set(
      program.outputs.filter((output) => ioOf(output.step).isRead(output.port) || isUnhandled(program, output)),
    );
    const returns = (output: Output): boolean => returned.has(output), { signal } = this.#stop;
    await using application = new Application(this.spark, { name: compiled.definition.name, clock, log, signal });
    const staging = program.sources.filter((source) => source.kind === "lines").map(async (source) =>
      [source, await application.stage(source.view, ioOf(source.step).inputs[source.input])] as const
    );
    // A later application would take the cores that the earlier one needs, and then wait for its rows.
    const staged = Promise.all(staging), isFirst = members[0].placed.stage === 0;
    const paths = new Map(await (isFirst ? application.during(staged) : staged));
    const work = { ...program.describe(returns, paths), now: String(evaluation.now) };
    let current!: Output;
    for await (const lines of application.run(work, program.passwords)) {
      for (const piece of piecesOf(lines)) {
        if (Array.isArray(piece)) await this.#putOut(current, piece);
        else if (piece.output !== undefined) current = program.outputs[piece.output];
        else if (piece.counts) {
          for (const [step, { io }] of this.#members) countRows(io, step, { program, counts: piece.counts, returns });
        } else if (piece.failed) {
          const blamed = this.#members.get(compiled.steps[piece.failed.step])!;
          throw blamed.failure = new SamovarError("invalid_value", piece.failed.message);
        } else return;
      }
    }
  }

  async #putOut(output: Output, lines: readonly string[]): Promise<void> {
    const member = this.#members.get(output.step)!, { io } = member;
    try {
      if (!io.signal.aborted) await putOut(io, output, lines);
    } catch (error) {
      if (!io.signal.aborted) throw member.failure = error;
    }
  }
}
