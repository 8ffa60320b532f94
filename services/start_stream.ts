import { quoted } from "../engine/errors.ts";
import type { Log } from "../engine/log.ts";
import type { Intake } from "../engine/step.ts";
import type { RejectList } from "../streaming/rejects.ts";
import { Stream } from "../streaming/stream.ts";
import type { Surroundings } from "./regular_service.ts";
import { rejectLogger } from "./reject_logger.ts";
import { upstreamOf } from "./service_spec.ts";
import type { StreamingService } from "./streaming_service.ts";
import type { Unit } from "./units.ts";

/** Runs a unit's transformation, feeding its streaming services. A reject is listed under each that it would have reached. */
export function startStream(
  { compiled }: Unit,
  services: readonly StreamingService[],
  otherRejects: RejectList,
  options: Surroundings & { user: string; identityOf(step: string): Intake["identity"] },
): Stream {
  const log: Log = (level, message) => options.log(level, `${quoted(compiled.definition.name)}: ${message}`);
  const logRejects = rejectLogger(log, options.clock);
  const outputs = services.map((service) => ({ service, upstream: upstreamOf(service.spec.step) }));
  const stream = new Stream(compiled, {
    ...options,
    log,
    watched: new Set(services.map(({ spec }) => spec.step.name)),
    commit({ rows, rejects }, arrivedAt) {
      for (const { service } of outputs) service.log.append(rows.get(service.spec.step.name) ?? [], arrivedAt);
      for (const reject of rejects) {
        const missedBy = outputs.filter(({ upstream }) => upstream.has(reject.lostAt));
        for (const { service } of missedBy) service.rejects.add(reject);
        if (missedBy.length === 0) otherRejects.add(reject);
      }
      logRejects(rejects);
    },
    advanced: () => services.forEach((service) => service.log.advance()),
  });
  for (const service of services) {
    service.state = () => stream.state;
    service.log.horizon = () => stream.horizon();
    service.log.advance();
  }
  return stream;
}
