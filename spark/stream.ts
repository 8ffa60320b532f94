// A consumer whose child runs on Spark. Each application starts from the offsets that Samovar has, under a name of its
// own, and only results under that name count. So whatever an earlier driver wrote, nothing is lost or repeated.
import { Buffer } from "node:buffer";
import { type Batch, BATCH_ROWS, pickColumns } from "../engine/batch.ts";
import { constantColumn, flatten, valueAt } from "../engine/column.ts";
import type { EndlessStep, Intake, OpenSource } from "../engine/endless_step.ts";
import { quoted, SamovarError } from "../engine/errors.ts";
import { stampOf } from "../engine/file_stamp.ts";
import type { Offsets, PortableConsumer, Relay } from "../engine/portable.ts";
import { Resources } from "../engine/runner/resources.ts";
import { runTransformation } from "../engine/runner/run.ts";
import type { CompiledHop, CompiledStep, CompiledTransformation, StepIo } from "../engine/step.ts";
import type { Field } from "../engine/types.ts";
import { columnsOf } from "../sql/build.ts";
import { Application, type Spark } from "./application.ts";
import { HANDED, handedView, kafkaViews, REFUSED, refusedFields } from "./kafka_views.ts";
import { cannotRun, place, type Placement } from "./placement.ts";
import { type Output, Program, type Source, type View } from "./program.ts";
import { batchOfLines, writingLines } from "./rows.ts";
import { countRows, type Heading, isUnhandled, piecesOf, putOut, withStandIns } from "./stand_ins.ts";

/** A batch on this host has a row for each message that Spark read. Every one holds the whole result. */
const RESULT: Field = { name: "result", type: "string" };
const REASON: Field = { name: "reason", type: "string" };

interface Result extends Heading {
  readonly offsets: Offsets;
  /** The lines of each output that came back. */
  readonly rows: Map<number, string[]>;
}

export class SparkStream {
  readonly program: Program;
  /** Those that come before the program's. */
  readonly views: readonly View[];
  readonly #results = new WeakMap<Batch, Result>();

  private constructor(
    readonly step: CompiledStep & { readonly prepared: EndlessStep },
    readonly consumer: PortableConsumer,
    readonly child: NonNullable<EndlessStep["endless"]["child"]>,
    readonly placement: Placement,
  ) {
    this.program = new Program(child.transformation, [...placement.values()], HANDED);
    const { fields } = step.prepared.endless, values = child.handing?.values ?? columnsOf(fields);
    const blamed = child.transformation.steps.indexOf(this.#input);
    this.views = [...kafkaViews(step.name, fields), handedView(step.name, values, this.program.timeZone, blamed)];
  }

  static async of(
    compiled: CompiledTransformation,
    step: SparkStream["step"],
    offline?: boolean,
  ): Promise<SparkStream> {
    const { child, deduplicate } = step.prepared.endless, consumer = await step.prepared.portable?.();
    const refuse = (why: string): never => {
      throw cannotRun(compiled, step, why);
    };
    if (consumer?.kind !== "kafka") {
      return refuse(`of the steps that never end, only kafka-consumer can, not ${step.type}`);
    }
    if (!child) return refuse('it has no "child", and that is the work that Spark would do on each batch');
    if (consumer.batch.duration === 0) refuse('there a batch closes by time only, so "batch" needs a "duration"');
    if (deduplicate) refuse('"deduplicate" remembers keys on one host');
    const placement = await place(child.transformation, { isChild: true, offline });
    if (!placement.values().some(({ work }) => work.kind === "parent")) refuse("its child has no stream-input step");
    try {
      return new SparkStream(step, consumer, child, placement);
    } catch (error) {
      if (!(error instanceof SamovarError) || error.place) throw error;
      return refuse(`it uses ${error.message}`);
    }
  }

  /** The consumer, with a child that only puts out what Spark has worked out. */
  prepared(spark: Spark): EndlessStep {
    const { prepared } = this.step, { concurrent, durability } = prepared.endless;
    const transformation = withStandIns(
      this.child.transformation,
      this.placement,
      ({ step }, io) => this.#standIn(step, io),
      () => true,
    );
    const open = (intake: Intake): Promise<OpenSource> => {
      const { name } = this.step, { duration } = this.consumer.batch;
      intake.log("info", `Step ${quoted(name)} runs on Spark, where a batch closes every ${duration} ms, not by rows`);
      return Promise.resolve(this.consumer.open(intake, (relay, signal) => this.#work(spark, intake, relay, signal)));
    };
    return {
      ...prepared,
      endless: {
        fields: [RESULT],
        child: { step: this.child.step, transformation },
        concurrent,
        durability,
        open,
        relayed: true,
      },
    };
  }

  readonly #returns = (output: Output): boolean => {
    const { step, port } = output, { transformation: { steps }, step: last } = this.child;
    const readsIt = ({ from }: CompiledStep): boolean => from.some((hop) => hop.step === step && hop.port === port);
    return (step.name === last && port === undefined) || isUnhandled(this.program, output) ||
      steps.some((other) => !this.placement.has(other) && readsIt(other));
  };

  async #standIn(step: CompiledStep, io: StepIo): Promise<void> {
    const { program } = this, [batch] = io.parentRows;
    const { counts, rows, failed, offsets } = this.#results.getOrInsertComputed(
      batch,
      () => resultOf(valueAt(batch.columns[0], 0) as string),
    );
    if (failed) {
      if (program.compiled.steps[failed.step] !== step) return;
      const reason = `Its batch of ${batch.length} messages, before the offsets ${JSON.stringify(offsets)}, failed`;
      const columns = step.input.map(({ type }) => constantColumn(type, null, 1));
      return await io.reject({ length: 1, columns }, [`${reason}: ${failed.message}`]);
    }
    countRows(io, step, { program, counts: counts!, returns: this.#returns });
    for (const [i, output] of program.outputs.entries()) {
      const lines = output.step === step ? rows.get(i) ?? [] : [];
      for (let at = 0; at < lines.length; at += BATCH_ROWS) await putOut(io, output, lines.slice(at, at + BATCH_ROWS));
    }
  }

  /** Runs one application, until it fails or a file that it was given changes. */
  async #work(spark: Spark, intake: Intake, relay: Relay, stopped: AbortSignal): Promise<void> {
    const { program, child: { transformation } } = this,
      { clock, log } = intake,
      { fields } = this.step.prepared.endless;
    const over = new AbortController(), signal = AbortSignal.any([stopped, over.signal]), name = crypto.randomUUID();
    const stamps = (): string => Array.from(transformation.inputFiles.keys(), stampOf).join(), given = stamps();
    await using application = new Application(spark, { name: transformation.definition.name, clock, log, signal });
    const described = program.describe(this.#returns, await this.#stage(application, intake, signal));
    const { properties, offsets, returnTopic } = relay, refused = [...refusedFields(fields), REASON];
    const work = {
      ...described,
      views: [...this.views, ...program.views],
      outputs: [...described.outputs, { view: REFUSED, lines: writingLines(refused, REFUSED) }],
      stream: { name, properties, offsets, returnTopic, ms: this.consumer.batch.duration, maxRows: spark.maxBatchRows },
    };
    const listen = async (): Promise<void> => {
      const secrets = [...program.passwords, properties["sasl.jaas.config"], properties["ssl.keystore.key"]];
      for await (const lines of application.run(work, secrets)) if (lines.length > 0) relay.working();
    };
    const collect = async (): Promise<void> => {
      let reached = offsets;
      for await (const text of resultsOf(relay.returned(signal), name)) {
        if (stamps() !== given) {
          return log("info", `Starting Spark again, as a file of ${quoted(this.step.name)} has changed`);
        }
        const result = resultOf(text), { counts } = result;
        const lost = batchOfLines(refused, result.rows.get(program.outputs.length) ?? []);
        const length = counts?.[program.outputOf({ step: this.#input })] ?? distance(reached, result.offsets);
        await relay.deliver({
          messages: { length, columns: [constantColumn("string", text, length)] },
          refused: {
            fields: refusedFields(fields),
            rows: pickColumns(lost, [...fields.keys()]),
            reasons: flatten(lost.columns.at(-1)!).values as string[],
          },
        }, reached = result.offsets);
      }
    };
    const both = [listen(), collect()];
    await Promise.race(both).finally(() => (over.abort(), Promise.allSettled(both)));
  }

  get #input(): CompiledStep {
    return this.program.steps.find(({ work }) => work.kind === "parent")!.step;
  }

  /** Hands over the rows of the child's files and grids. */
  async #stage(application: Application, { clock, log }: Intake, signal: AbortSignal): Promise<Map<Source, string>> {
    const sources = this.program.sources.filter((source) => source.kind === "lines");
    const hopsOf = ({ step, input }: typeof sources[number]): CompiledHop[] =>
      step.from.filter((hop) => hop.input === input && !this.placement.has(hop.step));
    const taps = new Map<CompiledHop, Batch[]>(sources.flatMap(hopsOf).map((hop) => [hop, []]));
    const only = new Set(Array.from(taps.keys(), ({ step }) => step.name));
    await using resources = new Resources();
    // Their rejected rows are listed when the child runs on this host.
    await runTransformation(this.child.transformation, { clock, log, signal, resources, only, taps, onRejected() {} });
    const paths = new Map<Source, string>();
    for (const source of sources) {
      paths.set(source, await application.stage(source.view, hopsOf(source).flatMap((hop) => taps.get(hop)!)));
    }
    return paths;
  }
}

/** A result comes in pieces. Each key is the application's name, the piece's number, and whether more follow. */
export async function* resultsOf(records: ReturnType<Relay["returned"]>, name: string): AsyncGenerator<string> {
  const pieces: Uint8Array[] = [];
  let next = 0;
  for await (const { key, value } of records) {
    const [writer, number, more] = key.split(" ");
    if (writer !== name || Number(number) < next) continue;
    if (Number(number) > next++) throw new SamovarError("unavailable", "Kafka has lost part of a result from Spark");
    pieces.push(value);
    if (more !== "more") yield Buffer.concat(pieces.splice(0)).toString();
  }
}

function resultOf(text: string): Result {
  const result = { rows: new Map() } as Result;
  for (const piece of piecesOf(text.split("\n"))) {
    if (Array.isArray(piece)) result.rows.set(result.output!, piece);
    else Object.assign(result, piece);
  }
  return result;
}

function distance(from: Offsets, to: Offsets): number {
  const sum = (offsets: Offsets): number => Object.values(offsets).flatMap(Object.values).reduce((a, b) => a + b, 0);
  return sum(to) - sum(from);
}
