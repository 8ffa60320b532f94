import type { BatchTriggers, Delivery, Intake, OpenSource } from "./endless_step.ts";
import type { Expression } from "./expression.ts";
import type { DeclaredField } from "./field_declaration.ts";
import type { Plan } from "./plan.ts";

/** What a step does, as data, so that another engine can do it. */
export type Portable = PortablePlan | PortableJson | PortableSplit | PortableParent | PortableQuery | PortableConsumer;

/** Each scan's `table` is the number of one of the step's inputs. */
export interface PortablePlan {
  readonly kind: "plan";
  /** Further columns of the first input, each seeing those before it. A row for which one fails is rejected. */
  readonly checked?: readonly Expression[];
  readonly plan: Plan;
  readonly ports?: Readonly<Record<string, Plan>>;
}

export interface PortableJson {
  readonly kind: "json";
  /** The input's column that holds the message. */
  readonly source: number;
  /** The input's columns that are kept, and where among them `fields` go. */
  readonly passing: readonly number[];
  readonly position: number;
  readonly fields: readonly DeclaredField[];
  readonly each?: string;
  /** Each item of a top-level array is a document. */
  readonly splitsArrays: boolean;
  /** Whether a row may be something other than an object. */
  readonly takesScalars: boolean;
  readonly takesArrays: boolean;
}

export interface PortableSplit {
  readonly kind: "split";
  readonly source: number;
  /** The output's column for the piece. A further one is for its number. */
  readonly target: number;
  readonly separator: string;
  readonly trim: boolean;
}

/** These columns of the parent's rows. */
export interface PortableParent {
  readonly kind: "parent";
  readonly columns: readonly number[];
}

/** A query for JDBC, whose columns `c0`, `c1` and so on are the text of the step's fields. */
export interface PortableQuery {
  readonly kind: "query";
  /** The options of Spark's JDBC source, with the login. */
  readonly options: Readonly<Record<string, string>>;
  readonly sql: string;
}

/** By topic and partition, the next offset to read. */
export type Offsets = Readonly<Record<string, Readonly<Record<string, number>>>>;

/** A Kafka consumer whose records another program reads. Its place and its group stay with Samovar. */
export interface PortableConsumer {
  readonly kind: "kafka";
  readonly batch: BatchTriggers;
  /** `work` is called again whenever it fails, with the offsets that it has reached. */
  open(intake: Intake, work: (relay: Relay, signal: AbortSignal) => Promise<void>): OpenSource;
}

export interface Relay {
  /** For Kafka's Java client, with the login. */
  readonly properties: Readonly<Record<string, string>>;
  readonly offsets: Offsets;
  /** Where the other program writes its results. */
  readonly returnTopic: string;
  /** That topic's records from now on. */
  returned(signal: AbortSignal): AsyncIterable<{ readonly key: string; readonly value: Uint8Array }>;
  /** Hands over what came of the records before these offsets, and waits until there is room for more. */
  deliver(delivery: Pick<Delivery, "messages" | "refused">, offsets: Offsets): Promise<void>;
  /** The other program has begun to read. */
  working(): void;
}
