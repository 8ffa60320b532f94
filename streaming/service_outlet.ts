import type { Clock } from "../engine/clock.ts";
import type { Result, Staged } from "./committer.ts";
import { joinArrived } from "./log/join_arrived.ts";
import type { Arrived, LogStorage } from "./log/log_storage.ts";
import { type EventTime, Watermark } from "./log/watermark.ts";
import { listing, type Reject } from "./rejects/reject.ts";
import type { ListedReject, RejectBook } from "./rejects/reject_book.ts";
import type { Write } from "./store/store.ts";
import type { Flow, Outlet } from "./stream.ts";

/** How often a watermark that only idleness moves is stored, unless a window is waiting for it. */
const IDLE_WATERMARK_MS = 2000;

/** A streaming service, as its stream sees it. */
export interface Published {
  readonly name: string;
  readonly step: string;
  /** The steps that its rows come through. */
  readonly upstream: ReadonlySet<string>;
  readonly storage: LogStorage;
  readonly eventTime?: EventTime;
}

interface Target extends Published {
  readonly watermark?: Watermark;
  watermarkStoredAt: number;
}

/** Takes a stream's results into its services' logs and its list of rejects. */
export class ServiceOutlet implements Outlet {
  readonly #targets: readonly Target[];
  readonly #book: RejectBook;
  readonly #onRejects: (rejects: readonly Reject[]) => void;

  constructor(
    services: readonly Published[],
    book: RejectBook,
    clock: Clock,
    onRejects: (rejects: readonly Reject[]) => void,
  ) {
    this.#book = book;
    this.#onRejects = onRejects;
    this.#targets = services.map((service) => ({
      ...service,
      watermark: service.eventTime && new Watermark(service.eventTime, clock.now(), service.storage.watermark),
      watermarkStoredAt: -Infinity,
    }));
  }

  get trouble(): string | undefined {
    return this.#book.trouble;
  }

  get keptBytes(): number {
    return this.#book.keptBytes;
  }

  listRefused(rejects: readonly Reject[]): Write[] {
    this.#book.failed(rejects.length, rejects[0]);
    return this.#book.add(this.#listed(rejects));
  }

  stage(results: readonly Result[], flow: Flow): Staged {
    const rejects = results.flatMap((result) => {
      this.#judge(result);
      return this.#listed(result.output.rejects);
    });
    const staged = this.#targets.map((target) => this.#stageService(target, results, flow, rejects));
    return {
      writes: [...staged.flatMap(({ writes }) => writes), ...this.#book.add(rejects)],
      publish: () => staged.forEach(({ publish }) => publish()),
    };
  }

  advanced(): void {
    for (const { storage } of this.#targets) storage.log.advance();
  }

  #judge({ from, output: { rejects, rows } }: Result): void {
    const messages = from?.batch.length;
    if (!messages) return;
    const allRejected = rejects.length >= messages && rows.values().every((batches) => batches.length === 0) &&
      new Set(rejects.map((reject) => reject.original?.id ?? reject)).size >= messages;
    if (allRejected) this.#book.failed(messages, rejects[0]);
    else this.#book.succeeded();
  }

  /** Each under the services that it would have reached. */
  #listed(rejects: readonly Reject[]): ListedReject[] {
    this.#onRejects(rejects);
    const missing = (step: string): string[] =>
      this.#targets.filter(({ upstream }) => upstream.has(step)).map(({ name }) => name);
    return rejects.map((reject) => ({ ...reject, services: missing(reject.lostAt) }));
  }

  #stageService(target: Target, results: readonly Result[], flow: Flow, rejects: ListedReject[]): Staged {
    const { name, step, storage, storage: { log }, watermark } = target;
    watermark?.expect(flow.partitions, flow.now);
    const unstamped = results.flatMap(({ output, arrivedAt }) =>
      (output.rows.get(step) ?? []).map(({ length, columns }): Arrived => ({ batch: { length, columns }, arrivedAt }))
    );
    const arrived = joinArrived(log.fields, unstamped).map((rows): Arrived => {
      if (!watermark) return rows;
      const { batch, setAside } = watermark.stamp(rows.batch, rows.arrivedAt);
      for (const [row, reason] of setAside) {
        rejects.push({
          step,
          lostAt: step,
          reason,
          at: flow.now,
          services: [name],
          ...listing(log.fields, batch, row),
        });
      }
      return { ...rows, batch };
    });
    watermark?.tick(flow.now, flow.idle);
    const value = watermark?.value ?? -Infinity;
    const idleDue = value > log.watermark &&
      (flow.ending || value >= log.neededWatermark || flow.now - target.watermarkStoredAt >= IDLE_WATERMARK_MS);
    const state = arrived.length > 0 || idleDue ? watermark?.state : undefined;
    if (state) target.watermarkStoredAt = flow.now;
    return {
      writes: storage.writes(arrived, flow, state),
      publish(): void {
        for (const { batch, arrivedAt } of arrived) log.append(batch, arrivedAt);
        if (state) log.watermark = value;
      },
    };
  }
}
