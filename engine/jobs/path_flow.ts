import { followedFrom, type Turn } from "./flow.ts";
import type { JobGraph } from "./graph.ts";

/** Entries that run one after another. */
interface Strand<Load> {
  /** The next is last. */
  readonly stack: Turn<Load>[];
  readonly parent?: Strand<Load>;
  /** The strands that it has started, and waits for. */
  open: number;
}

/**
 * Decides which entries run next, where nothing joins: each hop that is followed runs its entry, and a branch runs to
 * its end before the next begins, unless they leave a `parallel` entry.
 */
export class PathFlow<Load> {
  readonly #ready: Strand<Load>[];
  readonly #running = new Map<Turn<Load>, Strand<Load>>();

  constructor({ starts }: JobGraph, load: Load) {
    this.#ready = [{ stack: starts.map((node) => ({ node, loads: [load] })).reverse(), open: 0 }];
  }

  take(): Turn<Load>[] {
    const turns: Turn<Load>[] = [];
    for (let strand; (strand = this.#ready.shift());) {
      const next = strand.stack.pop();
      if (next) {
        turns.push({ ...next, isAlone: !strand.parent });
        this.#running.set(turns.at(-1)!, strand);
      } else if (strand.parent && --strand.parent.open === 0) this.#ready.push(strand.parent);
    }
    return turns;
  }

  ended(turn: Turn<Load>, success: boolean, load: Load): boolean {
    const strand = this.#running.get(turn)!;
    const next = followedFrom(turn.node, success).map(({ to }) => ({ node: to, loads: [load] }));
    if (turn.node.definition.parallel && next.length > 1) {
      this.#running.delete(turn);
      strand.open = next.length;
      this.#ready.push(...next.map((each) => ({ stack: [each], parent: strand, open: 0 })));
    } else {
      strand.stack.push(...next.toReversed());
      this.abandon(turn);
    }
    return next.length > 0;
  }

  abandon(turn: Turn<Load>): void {
    this.#ready.push(this.#running.get(turn)!);
    this.#running.delete(turn);
  }
}
