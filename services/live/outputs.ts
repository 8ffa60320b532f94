import type { Clock } from "../../engine/clock.ts";
import { SamovarError } from "../../engine/errors.ts";
import { exactText } from "../../engine/expression.ts";
import type { CompiledTransformation } from "../../engine/step.ts";
import { Feeds } from "../../streaming/feeds/feeds.ts";
import { LogStorage } from "../../streaming/log/log_storage.ts";
import type { ServiceLog } from "../../streaming/log/service_log.ts";
import type { Published } from "../../streaming/service_outlet.ts";
import type { Store } from "../../streaming/store/store.ts";
import type { ServiceSpec } from "../service_spec.ts";
import { stepNamed, upstreamOf } from "../steps.ts";
import { eventTimeOf, shapeOf } from "../streaming_spec.ts";

/** What a streaming service has put out. It keeps its rows through an edit, and its feeds if they still hold. */
export class Output {
  private constructor(
    readonly published: Published,
    readonly feeds: Feeds,
    /** What its subscriptions were checked against. */
    private readonly terms: string,
  ) {}

  static async open(
    spec: ServiceSpec,
    compiled: CompiledTransformation,
    store: Store,
    clock: Clock,
    earlier?: Output,
  ): Promise<Output> {
    const { name, step, access, streaming } = spec, { retain, rowsLimit, timeLimit } = streaming!;
    const shape = shapeOf(spec, compiled), terms = JSON.stringify([access, rowsLimit, timeLimit, compiled.timeZone]);
    const sameRows = earlier?.published.storage.store === store && exactText(earlier.log.shape) === exactText(shape);
    const sameFeeds = sameRows && earlier.terms === terms;
    if (!sameFeeds) earlier?.endFeeds("was changed; subscribe again");
    const storage = sameRows ? earlier.published.storage : await LogStorage.open(store, name, shape, retain, clock);
    storage.log.retention = retain;
    const published = {
      name,
      step,
      storage,
      upstream: upstreamOf(stepNamed(compiled, step)),
      eventTime: eventTimeOf(spec, compiled),
    };
    return new Output(published, sameFeeds ? earlier.feeds : new Feeds(), terms);
  }

  get log(): ServiceLog {
    return this.published.storage.log;
  }

  /** With `suspend`, their open windows go on after a restart. */
  endFeeds(why: string, options?: { suspend: boolean }): void {
    this.feeds.end(new SamovarError("unavailable", `The service ${this.published.name} ${why}`), options);
  }
}
