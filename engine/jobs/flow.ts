import { type EntryNode, type JobGraph, type Link, reachedFrom } from "./graph.ts";

/** What came down a hop that was followed. */
interface Arrival<Load> {
  readonly load: Load;
  /** The failed entries whose `failure` or `always` hops it came by. */
  readonly handled: ReadonlySet<EntryNode>;
}

export interface Turn<Load> {
  readonly node: EntryNode;
  /** From each hop that was followed, in the order in which the entry lists them. */
  readonly loads: readonly Load[];
  /** Every branch that began before it has ended. */
  readonly isAlone?: boolean;
}

export function followedFrom({ outgoing }: EntryNode, success: boolean): Link[] {
  return outgoing.filter(({ on }) => on !== (success ? "failure" : "success"));
}

/**
 * Decides which entries run next. An entry waits until nothing more can arrive by its hops, and then runs once, unless
 * a failure cut one of its `success` hops and none of the others came by way of that failure.
 */
export class Flow<Load> {
  readonly #graph: JobGraph;
  /** By hop; what an entry starts the job with has none. */
  readonly #waiting = new Map<EntryNode, Map<Link | undefined, Arrival<Load>>>();
  readonly #running = new Map<EntryNode, ReadonlySet<EntryNode>>();
  /** How each entry's latest run went. */
  readonly #succeeded = new Map<EntryNode, boolean>();

  constructor(graph: JobGraph, load: Load) {
    this.#graph = graph;
    for (const node of graph.starts) this.#waiting.set(node, new Map([[undefined, { load, handled: new Set() }]]));
  }

  /** The entries to start now. Call `ended` for each. */
  take(): Turn<Load>[] {
    const turns: Turn<Load>[] = [];
    for (let node; (node = this.#next());) {
      const arrived = this.#waiting.get(node)!;
      this.#waiting.delete(node);
      const arrivals = [undefined, ...node.incoming].flatMap((link) => arrived.get(link) ?? []);
      const handled = new Set(arrivals.flatMap((arrival) => [...arrival.handled]));
      if (!this.#failuresBefore(node, arrived).isSubsetOf(handled)) continue;
      this.#running.set(node, handled);
      turns.push({ node, loads: arrivals.map(({ load }) => load) });
    }
    return turns;
  }

  /** Follows the entry's hops, and tells whether there was one to follow. */
  ended({ node }: Turn<Load>, success: boolean, load: Load): boolean {
    const handled = new Set(this.#running.get(node));
    if (!success) handled.add(node);
    this.#running.delete(node);
    this.#succeeded.set(node, success);
    const followed = followedFrom(node, success);
    for (const link of followed) {
      this.#waiting.set(link.to, (this.#waiting.get(link.to) ?? new Map()).set(link, { load, handled }));
    }
    return followed.length > 0;
  }

  /** In place of `ended`: the entry has failed, and none of its hops is followed. */
  abandon({ node }: Turn<Load>): void {
    this.#running.delete(node);
    this.#succeeded.set(node, false);
  }

  #next(): EntryNode | undefined {
    const candidates = this.#graph.nodes.filter((node) => this.#waiting.has(node) && !this.#running.has(node));
    // In a loop, entries can come to wait for each other. The first then goes.
    return candidates.find((node) => !this.#expectsMore(node)) ?? (this.#running.size ? undefined : candidates[0]);
  }

  #expectsMore(node: EntryNode): boolean {
    const missing = node.incoming.filter((link) => !this.#waiting.get(node)!.has(link));
    if (missing.length === 0) return false;
    const mayRun = reachedFrom([...this.#running.keys(), ...this.#waiting.keys()], node);
    return missing.some(({ from }) => mayRun.has(from));
  }

  /** The failures that kept `success` hops from reaching the entry. */
  #failuresBefore(node: EntryNode, arrived: ReadonlyMap<Link | undefined, unknown>): Set<EntryNode> {
    const failures = new Set<EntryNode>(), notReached = new Set([node]);
    for (const { incoming } of notReached) {
      for (const link of incoming) {
        if (link.on !== "success" || arrived.has(link) || link.from === node) continue;
        const success = this.#succeeded.get(link.from);
        if (success === undefined) notReached.add(link.from);
        else if (!success) failures.add(link.from);
      }
    }
    return failures;
  }
}
