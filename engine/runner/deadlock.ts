import type { Channel } from "./channel.ts";

/** One step waiting for another: for rows from it, or for room in its `full` channel. */
export interface Wait {
  readonly on: Waiter;
  readonly full?: Channel;
}

export interface Waiter {
  waits(): Iterable<Wait>;
}

/**
 * A step with several inputs can wait for one while another fills up and holds back an ancestor of both. If `start` is
 * in such a circle of waits, this gives the neglected input room for one more batch. Nothing is buffered otherwise.
 */
export function breakDeadlock(start: Waiter): void {
  const seen = new Set<Waiter>();
  const circleFrom = (waiter: Waiter): Wait[] | undefined => {
    seen.add(waiter);
    for (const wait of waiter.waits()) {
      const rest = wait.on === start ? [] : seen.has(wait.on) ? undefined : circleFrom(wait.on);
      if (rest) return [wait, ...rest];
    }
  };
  const circle = circleFrom(start);
  circle?.find(({ full }, i) => full && !circle[(i + 1) % circle.length].full)?.full?.stretch();
}
