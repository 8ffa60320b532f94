import type { Clock } from "../../engine/clock.ts";
import { SamovarError } from "../../engine/errors.ts";
import type { CompiledTransformation } from "../../engine/step.ts";
import { sameFields } from "../../engine/types.ts";
import { Feeds } from "../../streaming/feeds/feeds.ts";
import { ServiceLog } from "../../streaming/log/service_log.ts";
import { RejectList } from "../../streaming/rejects.ts";
import { type ServiceSpec, stepNamed } from "../service_spec.ts";

/** What a streaming service has put out. It keeps its rows through an edit, and its feeds if they still hold. */
export class Output {
  readonly spec: ServiceSpec;
  readonly log: ServiceLog;
  readonly feeds: Feeds;
  readonly rejects: RejectList;
  /** What its subscriptions were checked against. */
  readonly #terms: string;

  constructor(spec: ServiceSpec, compiled: CompiledTransformation, clock: Clock, earlier?: Output) {
    const { fields } = stepNamed(compiled, spec.step).prepared, { retain, rowsLimit, timeLimit } = spec.streaming!;
    const sameRows = earlier && sameFields(earlier.log.fields, fields);
    this.spec = spec;
    this.log = sameRows ? earlier.log : new ServiceLog(fields, retain, clock);
    this.log.retention = retain;
    this.rejects = earlier?.rejects ?? new RejectList();
    this.#terms = JSON.stringify([spec.access, rowsLimit, timeLimit, compiled.timeZone]);
    const sameFeeds = sameRows && earlier.#terms === this.#terms;
    this.feeds = sameFeeds ? earlier.feeds : new Feeds();
    if (!sameFeeds) earlier?.endFeeds("was changed; subscribe again");
  }

  endFeeds(why: string): void {
    this.feeds.end(new SamovarError("unavailable", `The service ${this.spec.name} ${why}`));
  }
}
