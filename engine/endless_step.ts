import type { Batch } from "./batch.ts";
import type { Handing } from "./child.ts";
import type { Clock } from "./clock.ts";
import type { Log } from "./log.ts";
import type { CompiledTransformation, StepOutputs } from "./step.ts";
import type { Field } from "./types.ts";

/** A source that never ends. The steps after it run once for each of its batches. */
export interface EndlessStep extends StepOutputs {
  readonly endless: {
    /** The fields of the batches that `open` delivers: the step's own, unless it has a child. */
    readonly fields: readonly Field[];
    /** Runs on each batch; the rows of its `step` are this step's output. */
    readonly child?: {
      readonly transformation: CompiledTransformation;
      readonly step?: string;
      /** What it is handed for a batch, if not the batch itself. */
      readonly handing?: Handing;
    };
    /** How many batches may be in the child at once. */
    readonly concurrent: number;
    /**
     * With this, what is delivered is spooled and then cut into batches. Without, each delivery is a batch, and only
     * its position is stored, together with its rows.
     */
    readonly batch?: BatchTriggers;
    /** Its batches hold what another engine made of the messages, so they cannot be tapped or added to. */
    readonly relayed?: boolean;
    readonly deduplicate?: Deduplication;
    readonly durability?: "disk" | "memory";
    /** The fields that name a message's partition, if order holds only within one. */
    readonly partitionFields?: readonly string[];
    open(intake: Intake): Promise<OpenSource>;
  };
}

/** 0 turns a trigger off. With both off, each delivery is a batch. */
export interface BatchTriggers {
  readonly rows: number;
  /** Milliseconds. */
  readonly duration: number;
}

export interface Deduplication {
  keysOf(messages: Batch): (string | null)[];
  /** How many of the latest keys are remembered. */
  readonly keep: number;
}

/** Where a source stands, such as the next offset of each partition. It names what has changed; `null` forgets a key. */
export type Position = Readonly<Record<string, string | null>>;

export interface Delivery {
  readonly messages?: Batch;
  /** Messages that cannot become rows. */
  readonly refused?: { readonly fields: readonly Field[]; readonly rows: Batch; readonly reasons: readonly string[] };
  /** Stored in one transaction with the messages. */
  readonly position?: Position;
  /** By default, now. */
  readonly receivedAt?: number;
  /** How many milliseconds it may wait for others to share its sync; by default, none. */
  readonly patience?: number;
  /** The stream's time at a delivery that is a batch by itself, if that is not its arrival. */
  readonly time?: number;
}

/** Where an endless source puts what it reads. */
export interface Intake {
  /** Its time never decreases. */
  readonly clock: Clock;
  readonly log: Log;
  /** Names this step to its broker. A `lasting` one is the same after a restart; any other must leave nothing behind. */
  readonly identity: { readonly id: string; readonly lasting: boolean };
  /** All the positions that it has delivered, before a restart too. */
  readonly position: ReadonlyMap<string, string>;
  /**
   * Resolves, in the order of the calls, once the delivery is safe and may be acknowledged. There is no need to wait
   * before delivering more. It rejects only if the stream stops before its disk takes the messages.
   */
  accept(delivery: Delivery): Promise<void>;
  /** A promise while the stream is full. The source must then read no more until it resolves. */
  room(): Promise<void> | undefined;
  /** The partitions that it now reads, each as the values of its `partitionFields` joined by "/". */
  reading(partitions: readonly string[]): void;
  report(status: "running" | "degraded", reason?: string): void;
}

export interface OpenSource {
  /** Delivers whatever is due, so that nothing still to come is dated before `now`. */
  catchUp?(now: number): void;
  /** The stream's time, up to which all has been delivered, if that is not `now`; nothing while it cannot tell. */
  time?(now: number): number | undefined;
  /** The end of the last outage that had begun by that time, if the source knows better than its own reports do. */
  resumedAt?(time: number): number | undefined;
  /** Everything up to this position has been through all the steps, and its rows are stored. */
  finished?(position: Position): void;
  /** Stops reading, and resolves once all that it delivered is acknowledged. */
  close(): Promise<void>;
}
