import type { Clock } from "../engine/clock.ts";
import type { Logging, Run, RunEvent, RunOutcome } from "../engine/events.ts";
import { type Emit, Tally } from "./tally.ts";

/** A child runs often once it has ended more often than this in one logging interval, or in each of its seconds. */
const OFTEN_PER_INTERVAL = 10, OFTEN_PER_SECOND = 5;
/** A child waits this long for a row of its own, to see whether it is the first of many. */
const HOLD_MS = 2000;
/** How many failing batches of one child are remembered, to count their later tries. */
const MAX_RETRIED = 256;

interface Node {
  readonly tally: Tally;
  parent?: Node;
  /** By `Clock.elapsed`. */
  readonly startedAt: number;
  snapshotAt: number;
  /** It has a row, and so have all its ancestors. */
  shown: boolean;
  isRollUp: boolean;
  liveChildren: number;
  /** By file and revision. */
  lines?: Map<string, Line>;
}

/** The runs of one child under one parent. */
interface Line {
  readonly interval: number;
  countedSince: number;
  count: number;
  often: boolean;
  /** Runs that ended well and have no row yet. */
  held: Node[];
  rollUp?: Node;
  /** By subject and failing step. */
  retried?: Map<string, Node>;
}

/** Decides which runs get a row of their own, and rolls the others up, with their descendants. */
export class RunTree {
  readonly #clock: Clock;
  readonly #defaults: Logging;
  readonly #emit: Emit;
  /** By run id, parents first. */
  readonly #live = new Map<string, Node>();

  constructor(clock: Clock, defaults: Logging, emit: Emit) {
    this.#clock = clock;
    this.#defaults = defaults;
    this.#emit = emit;
  }

  get idle(): boolean {
    return this.#live.size === 0;
  }

  add(event: RunEvent): void {
    const node = this.#live.get(event.run.id) ?? this.#begin(event);
    if (event.type === "ended") return this.#end(node, event.outcome);
    if (event.type === "started") return;
    if (event.type === "entry") node.tally.addEntry(event.entry);
    else node.tally.status = event.type === "paused" ? "paused" : "running";
    if (node.shown || event.type === "paused") this.#show(node);
  }

  /** Emits what is due. With `all`, also what has ended and would otherwise wait, and the latest counts. */
  tick(all = false): void {
    const now = this.#clock.elapsed();
    for (const node of this.#live.values()) {
      const { tally, parent } = node, { interval } = tally.logging;
      const snapshot = now - node.snapshotAt >= interval;
      if (snapshot) {
        node.snapshotAt = now - (now - node.snapshotAt) % interval;
        if (tally.status === "start") tally.status = "running";
      }
      const isRare = parent?.shown && tally.run.subject === undefined && !parent.lines?.get(lineKey(tally.run))?.often;
      const isDue = !parent || (isRare && (all || now - node.startedAt >= HOLD_MS));
      if (snapshot || (node.shown ? all : isDue)) this.#show(node, snapshot);
      if (node.shown) this.#settle(node, all);
    }
  }

  #begin(event: RunEvent): Node {
    const { run } = event, parent = run.parent && this.#live.get(run.parent.id), now = this.#clock.elapsed();
    const logging = loggingOf(run, this.#defaults, parent?.tally.logging.interval);
    const tally = new Tally(run, logging, event.type === "started" ? event.progress : undefined);
    const node = { tally, parent, startedAt: now, snapshotAt: now, shown: false, isRollUp: false, liveChildren: 0 };
    if (parent) parent.liveChildren++;
    this.#live.set(run.id, node);
    return node;
  }

  #end(node: Node, outcome: RunOutcome): void {
    const { tally, parent } = node;
    this.#live.delete(tally.run.id);
    tally.end(outcome);
    if (parent) parent.liveChildren--;
    if (!parent || parent.tally.ended || node.shown || node.liveChildren > 0) this.#show(node);
    else if (outcome.status === "end") this.#adopt(parent, node);
    else this.#show(this.#firstTry(parent, node));
  }

  /** The row that counts this failure: its own, unless the same batch has already failed in that step. */
  #firstTry(parent: Node, node: Node): Node {
    const { run: { subject }, failure } = node.tally;
    if (subject === undefined || !failure) return node;
    const retried = this.#lineOf(parent, node).retried ??= new Map<string, Node>();
    const key = `${subject}\n${failure.step}`, first = retried.get(key);
    if (first) return this.#merge(first, node);
    if (retried.size === MAX_RETRIED) retried.delete(retried.keys().next().value!);
    retried.set(key, node);
    return node;
  }

  #adopt(parent: Node, node: Node): void {
    const line = this.#lineOf(parent, node), { interval } = line, now = this.#clock.elapsed();
    const limit = Math.min(OFTEN_PER_INTERVAL, OFTEN_PER_SECOND * interval / 1000);
    if (now - line.countedSince >= interval) {
      line.often = line.count > limit && now - line.countedSince < 2 * interval;
      line.countedSince = now;
      line.count = 0;
    }
    line.count += node.tally.runCount;
    line.often ||= line.count > limit || parent.isRollUp;
    node.parent = parent;
    line.held.push(node);
    if (line.often) this.#rollUp(line);
  }

  #rollUp(line: Line): void {
    for (const node of line.held.splice(0)) {
      line.rollUp = line.rollUp ? this.#merge(line.rollUp, node) : node;
    }
  }

  #merge(into: Node, node: Node): Node {
    into.isRollUp = true;
    into.tally.absorb(node.tally);
    for (const { held, rollUp } of node.lines?.values() ?? []) {
      for (const child of rollUp ? [rollUp, ...held] : held) this.#adopt(into, child);
    }
    return into;
  }

  #lineOf(parent: Node, { tally: { run, logging: { interval } }, startedAt }: Node): Line {
    const lines = parent.lines ??= new Map<string, Line>(), key = lineKey(run);
    if (!lines.has(key)) lines.set(key, { interval, countedSince: startedAt, count: 0, often: false, held: [] });
    return lines.get(key)!;
  }

  #show(node: Node, snapshot = false): void {
    const { tally, parent } = node;
    if (parent && !parent.shown) this.#show(parent);
    node.shown = true;
    const parentId = (parent?.tally.run ?? tally.run.parent)?.id;
    tally.publish(this.#emit, { now: this.#clock.now(), parentId, snapshot });
    if (tally.ended) this.#settle(node, true);
  }

  /** Gives rows to a node's children that have ended. A roll-up takes more runs until its interval is over. */
  #settle({ lines, tally }: Node, all: boolean): void {
    const now = this.#clock.elapsed();
    for (const line of lines?.values() ?? []) {
      while (line.held.length > 0 && (all || now - line.held[0].startedAt >= HOLD_MS)) this.#show(line.held.shift()!);
      if (!line.rollUp) continue;
      const isOver = !tally.ended && now - line.rollUp.startedAt >= line.interval;
      if (all || isOver) this.#show(line.rollUp);
      if (isOver) line.rollUp = undefined;
    }
  }
}

/** A file's own settings, else the project's. Only the interval passes from a parent to its children. */
export function loggingOf({ logging }: Run, defaults: Logging, interval: number = defaults.interval): Logging {
  return {
    interval: logging?.interval ?? interval,
    steps: logging?.steps ?? defaults.steps,
    performance: logging?.performance ?? defaults.performance,
  };
}

function lineKey({ file, revision }: Run): string {
  return revision + file;
}
