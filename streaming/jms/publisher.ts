import type { Broker } from "./settings.ts";
import type { Outgoing, Session } from "./transport.ts";
import { Wire } from "./wire.ts";

/** What is sent before waiting for the broker, which holds it in memory meanwhile. */
const MAX_UNCONFIRMED = 500, MAX_UNCONFIRMED_LENGTH = 2 ** 20;

/** A connection to send on, made again when next needed if it was lost. */
export class Publisher implements AsyncDisposable {
  readonly #broker: Broker;
  #open?: { wire: Wire; session: Session };
  #turn: Promise<unknown> = Promise.resolve();

  constructor(broker: Broker) {
    this.#broker = broker;
  }

  /** Resolves when the broker has stored every message, in order. */
  publish(messages: readonly Outgoing[], signal: AbortSignal): Promise<void> {
    const sent = this.#turn.then(() => this.#send(messages, signal));
    this.#turn = sent.catch(() => {});
    return sent.catch((error) => Promise.reject(signal.aborted ? signal.reason : error));
  }

  async #send(messages: readonly Outgoing[], signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (!this.#open || this.#open.wire.ended.aborted) {
      const wire = new Wire(this.#broker);
      this.#open = { wire, session: await wire.open(signal) };
    }
    const { wire, session } = this.#open;
    for (const group of groupsOf(messages)) await wire.during(session.send(group), signal);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#open?.wire.close(this.#open.session);
  }
}

function* groupsOf(messages: readonly Outgoing[]): Generator<Outgoing[]> {
  let group: Outgoing[] = [], length = 0;
  for (const message of messages) {
    length += message.body.length;
    if (group.push(message) < MAX_UNCONFIRMED && length < MAX_UNCONFIRMED_LENGTH) continue;
    yield group;
    group = [];
    length = 0;
  }
  if (group.length) yield group;
}
