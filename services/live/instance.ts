import { quoted } from "../../engine/errors.ts";
import type { Log } from "../../engine/log.ts";
import type { CompiledTransformation, Intake } from "../../engine/step.ts";
import { RejectList } from "../../streaming/rejects.ts";
import { Stream } from "../../streaming/stream.ts";
import { rejectLogger } from "../reject_logger.ts";
import { type ServiceSpec, stepNamed, upstreamOf } from "../service_spec.ts";
import type { Surroundings } from "../tables.ts";
import { Output } from "./outputs.ts";

export interface InstanceOptions extends Surroundings {
  readonly user: string;
  identityOf(step: string): Intake["identity"];
  /** Hands over what a service of this name had put out before. */
  inherit?(spec: ServiceSpec): Output | undefined;
}

/** One running copy of a streaming transformation, feeding its services. */
export class Instance {
  readonly stream: Stream;
  readonly outputs: ReadonlyMap<ServiceSpec, Output>;
  /** Rejects that no service missed, such as a producer's. The rest are listed under each service that did. */
  readonly otherRejects: RejectList = new RejectList();

  constructor(compiled: CompiledTransformation, specs: readonly ServiceSpec[], options: InstanceOptions) {
    const log: Log = (level, message) => options.log(level, `${quoted(compiled.definition.name)}: ${message}`);
    const logRejects = rejectLogger(log, options.clock);
    this.outputs = new Map(
      specs.map((spec) => [spec, new Output(spec, compiled, options.clock, options.inherit?.(spec))]),
    );
    const outputs = [...this.outputs.values()];
    const upstreams = outputs.map(({ spec }) => upstreamOf(stepNamed(compiled, spec.step)));
    this.stream = new Stream(compiled, {
      ...options,
      log,
      watched: new Set(specs.map((spec) => spec.step)),
      commit: ({ rows, rejects }, arrivedAt) => {
        for (const { log, spec } of outputs) log.append(rows.get(spec.step) ?? [], arrivedAt);
        for (const reject of rejects) {
          const missedBy = outputs.filter((_, i) => upstreams[i].has(reject.lostAt));
          for (const output of missedBy) output.rejects.add(reject);
          if (missedBy.length === 0) this.otherRejects.add(reject);
        }
        logRejects(rejects);
      },
      advanced: () => outputs.forEach(({ log }) => log.advance()),
    });
    for (const { log } of outputs) {
      log.horizon = () => this.stream.horizon();
      log.advance();
    }
  }
}
