/** The longest that work goes on before timers and sockets get a turn. */
const TURN_MS = 10;
/** Deno polls its sockets only at every 61st immediate, but at each timer, which idles for a millisecond or so. */
const TURNS_PER_TIMER = 4;

// One turn for the whole thread, so that many busy tasks together hold it no longer than one.
let turnStartedAt: number | undefined;
let nextTurn: Promise<void> | undefined;
let turns = 0;

/** A promise of the next turn once this one is used up. Long work awaits this between batches. */
export function pause(): Promise<void> | undefined {
  if (nextTurn) return nextTurn;
  turnStartedAt ??= beginTurn();
  if (performance.now() - turnStartedAt < TURN_MS) return undefined;
  return nextTurn = new Promise((resolve) => {
    const schedule = ++turns % TURNS_PER_TIMER === 0 ? setTimeout : setImmediate;
    schedule(() => {
      nextTurn = undefined;
      turnStartedAt &&= performance.now();
      resolve();
    });
  });
}

/** A timer can fire only once the work has let go, so idle time is not counted and short work never waits. */
function beginTurn(): number {
  Deno.unrefTimer(setTimeout(() => turnStartedAt = undefined, TURN_MS / 2));
  return performance.now();
}

/** Long work that yields wherever it can be paused. */
export type Work<Result = void> = Generator<void, Result>;

export function atOnce<Result>(work: Work<Result>): Result {
  let step = work.next();
  while (!step.done) step = work.next();
  return step.value;
}

/** Does the work, pausing whenever the turn is used up. Throws once the signal is aborted. */
export async function inTurns<Result>(work: Work<Result>, signal?: AbortSignal): Promise<Result> {
  for (let step = work.next();; step = work.next()) {
    if (step.done) return step.value;
    const turn = pause();
    if (turn) await turn;
    signal?.throwIfAborted();
  }
}

const CHUNK = 8192;

/** Covers `start` to `end` with calls that each take a small part of a turn. */
export function* inChunks(start: number, end: number, visit: (from: number, to: number) => void): Work {
  for (let from = start; from < end; from += CHUNK) {
    visit(from, Math.min(from + CHUNK, end));
    yield;
  }
}
