import type { Broker, Protocol } from "./settings.ts";
import type { Wire } from "./wire.ts";

export type DestinationType = "queue" | "topic";
export type Property = string | boolean | number | bigint;

export interface Incoming {
  /** `null` for a body that the protocol does not carry. */
  readonly body: Uint8Array | null;
  readonly destination: string;
  readonly id: string | null;
  /** Milliseconds since the epoch. */
  readonly timestamp: number | null;
  readonly redelivered: boolean;
  readonly headers: readonly (readonly [string, unknown])[];
  acknowledge(): void;
}

export interface Outgoing {
  readonly type: DestinationType;
  readonly destination: string;
  /** Text makes a TextMessage, and bytes a BytesMessage. */
  readonly body: string | Uint8Array;
  readonly headers: readonly (readonly [string, Property])[];
}

export interface Subscription {
  readonly type: DestinationType;
  readonly destination: string;
  readonly selector?: string;
  /** Makes a topic's subscription durable. */
  readonly name?: string;
  readonly prefetch: number;
}

/** A session on one wire. Any fault ends the wire and leaves its promises pending, so they go through `wire.during`. */
export interface Session {
  /** Resolves once the broker has confirmed it. Messages may come before that. */
  subscribe(subscription: Subscription, receive: (message: Incoming) => void): Promise<void>;
  /** Asks for more messages. Where it is absent, each acknowledgement asks for one. */
  grant?(count: number): void;
  /** Resolves once the broker has stored them all. One call at a time. */
  send(messages: readonly Outgoing[]): Promise<void>;
  /** Resolves once the broker has seen all that was written. */
  goodbye(): Promise<void>;
}

export interface Transport {
  open(wire: Wire, broker: Broker, clientId?: string): Promise<Session>;
  /** Throws a data error for a message that the protocol cannot carry. */
  check?(message: Outgoing): void;
}

export async function transportFor(protocol: Protocol): Promise<Transport> {
  return protocol === "stomp" ? (await import("./stomp.ts")).stomp : (await import("./amqp.ts")).amqp;
}
