/** The longest that work goes on before timers and sockets get a turn. */
const TURN_MS = 10;

// One turn for the whole thread, so that many busy tasks together hold it no longer than one.
let turnStartedAt = performance.now();
let nextTurn: Promise<void> | undefined;

/** A promise of the next turn once this one is used up. Long work awaits this between batches. */
export function pause(): Promise<void> | undefined {
  if (performance.now() - turnStartedAt < TURN_MS) return undefined;
  return nextTurn ??= new Promise((resolve) =>
    setImmediate(() => {
      nextTurn = undefined;
      turnStartedAt = performance.now();
      resolve();
    })
  );
}
