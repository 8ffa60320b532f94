import { quoted } from "../../engine/errors.ts";
import type { Log } from "../../engine/log.ts";
import type { Intake } from "../../engine/endless_step.ts";
import type { CompiledTransformation } from "../../engine/step.ts";
import { sourcesOf } from "../../streaming/batch_runner.ts";
import { RejectBook } from "../../streaming/rejects/reject_book.ts";
import { replay } from "../../streaming/rejects/replay.ts";
import { ServiceOutlet } from "../../streaming/service_outlet.ts";
import { type Store, storeName } from "../../streaming/store/store.ts";
import { Stream } from "../../streaming/stream.ts";
import type { ReplayResponse } from "../../wire/http.ts";
import { rejectLogger } from "../reject_logger.ts";
import type { ServiceSpec } from "../service_spec.ts";
import type { Surroundings } from "../tables.ts";
import type { Threads } from "../threads/threads.ts";
import { Output } from "./outputs.ts";

export interface InstanceOptions extends Surroundings {
  readonly user: string;
  readonly store: Store;
  readonly spoolSize: number;
  readonly threads?: Threads;
  identityOf(step: string): Intake["identity"];
  /** What was there under an earlier definition: outputs by lower-case name, and the rejects. */
  readonly earlier?: { readonly outputs: ReadonlyMap<string, Output>; readonly book?: RejectBook };
}

export function streamScope(transformation: string): string {
  return storeName("stream", transformation.toLowerCase());
}

/** One running copy of a streaming transformation, feeding its services. */
export class Instance {
  private constructor(
    readonly compiled: CompiledTransformation,
    readonly stream: Stream,
    readonly outputs: ReadonlyMap<ServiceSpec, Output>,
    readonly book: RejectBook,
  ) {}

  /** Reads back what is stored, and starts. */
  static async start(
    compiled: CompiledTransformation,
    specs: readonly ServiceSpec[],
    options: InstanceOptions,
  ): Promise<Instance> {
    const { store, clock, spoolSize, earlier } = options, { name } = compiled.definition, scope = streamScope(name);
    const log: Log = (level, message) => options.log(level, `${quoted(name)}: ${message}`);
    const outputs = new Map<ServiceSpec, Output>();
    for (const spec of specs) {
      outputs.set(spec, await Output.open(spec, compiled, store, clock, earlier?.outputs.get(spec.name.toLowerCase())));
    }
    const published = Array.from(outputs.values(), (output) => output.published);
    const book = await RejectBook.open(store, scope, spoolSize, earlier?.book);
    const stream = new Stream(compiled, {
      ...options,
      log,
      scope,
      watched: new Set(specs.map((spec) => spec.step)),
      notBefore: Math.max(...published.map(({ storage }) => storage.horizon)),
      outlet: new ServiceOutlet(published, book, clock, rejectLogger(log, clock)),
    });
    for (const { log } of outputs.values()) {
      log.horizon = () => stream.horizon();
      log.advance();
    }
    return new Instance(compiled, stream, outputs, book);
  }

  /** Sends the messages that a service missed through again, or with no service, those that none did. */
  replay(service?: string): Promise<ReplayResponse> {
    const missed = ({ services }: { services: readonly string[] }): boolean =>
      service === undefined ? services.length === 0 : services.includes(service);
    return replay(this.book, this.stream, sourcesOf(this.compiled), missed);
  }
}
