import type { Buffer } from "node:buffer";
// @ts-types="@types/ws"
import type { WebSocket } from "ws";
import { formatDuration } from "../../engine/duration.ts";
import { SamovarError } from "../../engine/errors.ts";
import type { ClientFrame, ServerFrame, SubscriptionId } from "../../wire/live.ts";
import { requireAccess } from "../access.ts";
import type { Identity } from "../accounts/identity.ts";
import { randomSecret } from "../accounts/secrets.ts";
import { identifyByToken } from "../authentication.ts";
import type { ServerContext } from "../context.ts";
import { failureOf } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { clientFrame, identified, parseJson, validate } from "../requests.ts";
import type { Outbox } from "./broadcast.ts";
import { type Outlet, Subscriptions } from "./subscriptions.ts";
import type { Turnstile } from "./turnstile.ts";

const GOING_AWAY = 1001;
const POLICY_VIOLATION = 1008;

/** One client of `/api/live`. */
export class Connection implements Outlet {
  readonly closed: Promise<void>;
  readonly #subscriptions = new Subscriptions(this);
  readonly #inbox: Buffer[] = [];
  #lastReplySent: Promise<unknown> = Promise.resolve();
  #unansweredPing?: string;
  #cancelTimer: () => void;
  #stopWatching?: () => void;

  constructor(
    private readonly socket: WebSocket,
    private readonly outbox: Outbox,
    private readonly planning: Turnstile,
    private identity: Identity | undefined,
    private readonly context: ServerContext,
  ) {
    this.#cancelTimer = identity ? this.#schedulePing() : context.clock.after(LIMITS.authenticateMs, () => {
      const wait = formatDuration(LIMITS.authenticateMs);
      this.#refuse(new SamovarError("unauthenticated", `No auth frame came within ${wait}`));
    });
    if (identity) this.#admit(identity);
    socket.on("message", (data: Buffer) => {
      if (this.#inbox.push(data) === 1) void this.#emptyInbox();
      // Frames are arriving faster than they are handled, so the client must wait.
      else socket.pause();
    });
    socket.on("pong", (data) => {
      if (data.toString() === this.#unansweredPing) this.#unansweredPing = undefined;
    });
    // The library has already begun to close the socket, with the fitting code.
    socket.on("error", (error) => context.log("debug", `Closing a WebSocket: ${error.message}`));
    this.closed = new Promise((resolve) => socket.once("close", () => resolve(this.#release())));
  }

  get isAnonymous(): boolean {
    return !this.identity;
  }

  offer(frame: Uint8Array): boolean {
    if (!this.#isOpen || this.#isBehind) return false;
    this.outbox.add(frame);
    return true;
  }

  send(frame: ServerFrame): void {
    this.outbox.flush();
    this.#lastReplySent = new Promise((resolve) => this.socket.send(JSON.stringify(frame), resolve));
  }

  sendError(error: unknown, id?: SubscriptionId): void {
    this.send({ type: "error", id, ...failureOf(error, this.context.log).body });
  }

  goAway(): void {
    this.#close(GOING_AWAY, "The server is shutting down");
  }

  get #isOpen(): boolean {
    return this.socket.readyState === this.socket.OPEN;
  }

  get #isBehind(): boolean {
    return this.socket.bufferedAmount > LIMITS.bufferedBytes;
  }

  async #emptyInbox(): Promise<void> {
    for (const data of this.#inbox) {
      if (!this.#isOpen) break;
      await this.#receive(data);
      // Replies are never dropped, so a client that does not read them is not read either.
      if (this.#isBehind) await this.#lastReplySent;
    }
    this.#inbox.length = 0;
    this.socket.resume();
  }

  async #receive(data: Buffer): Promise<void> {
    let id: SubscriptionId | undefined;
    try {
      const json = parseJson(data);
      id = identified.safeParse(json).data?.id;
      await this.#handle(validate(clientFrame, json));
    } catch (error) {
      if (this.identity) this.sendError(error, id);
      else this.#refuse(error, id);
    }
  }

  async #handle(frame: ClientFrame): Promise<void> {
    if (frame.type === "auth") return this.#authenticate(frame.token);
    if (!this.identity) {
      throw new SamovarError("unauthenticated", "Send credentials with the upgrade, or an auth frame first");
    }
    if (frame.type === "ping") return this.send({ type: "pong" });
    if (frame.type === "unsubscribe") return this.#subscriptions.remove(frame.id);
    const { type: _, id, ...request } = frame;
    this.#subscriptions.requireRoom(id);
    const { caller } = this.identity;
    const subscription = await this.planning.run(() => this.context.services.subscribe(request, caller));
    this.#subscriptions.add(id, subscription, request);
    if (!this.#isOpen) this.#subscriptions.clear();
  }

  /** A browser may have sent its cookie unasked, so the same user may authenticate again. */
  #authenticate(token: string): void {
    const identity = identifyByToken(token, this.context);
    requireAccess("reader", identity.caller);
    if (this.identity && this.identity.caller.name !== identity.caller.name) {
      throw new SamovarError("invalid_request", "This socket already belongs to another user");
    }
    if (!this.identity) {
      this.#cancelTimer();
      this.#cancelTimer = this.#schedulePing();
    }
    if (this.#subscriptions.isEmpty) this.#admit(identity);
    else if (token !== this.identity?.token) {
      throw new SamovarError("invalid_request", "A socket cannot change its credentials while it has subscriptions");
    }
  }

  #admit(identity: Identity): void {
    this.identity = identity;
    this.#stopWatching?.();
    this.#stopWatching = this.context.accounts.watch(identity, (reason) => this.#refuse(reason));
  }

  /** A ping queues behind unsent windows and its text cannot be guessed, so only a client that reads can answer. */
  #schedulePing(): () => void {
    return this.context.clock.after(LIMITS.pingMs, () => {
      if (this.#unansweredPing) return this.socket.terminate();
      this.#unansweredPing = randomSecret(8);
      this.socket.ping(this.#unansweredPing);
      this.#cancelTimer = this.#schedulePing();
    });
  }

  #refuse(error: unknown, id?: SubscriptionId): void {
    this.sendError(error, id);
    this.#close(POLICY_VIOLATION, "Not signed in");
  }

  #close(code: number, reason: string): void {
    this.#release();
    this.outbox.flush();
    this.socket.close(code, reason);
    this.#cancelTimer = this.context.clock.after(LIMITS.drainMs, () => this.socket.terminate());
  }

  #release(): void {
    this.#cancelTimer();
    this.#stopWatching?.();
    this.#subscriptions.clear();
  }
}
