/** Time is injected, so that tests of windows and schedules never sleep. */
export interface Clock {
  /** Whole milliseconds since the epoch. */
  now(): number;
  /** Milliseconds from some fixed moment, whatever is done to the wall clock. */
  elapsed(): number;
  /** Calls back once, after `ms`. Returns a function that cancels the call. */
  after(ms: number, callback: () => void): () => void;
}

/** `setTimeout` fires at once when asked for more than this. */
const LONGEST_TIMEOUT = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  elapsed: () => performance.now(),
  after(ms, callback) {
    let timer: ReturnType<typeof setTimeout>;
    const wait = (left: number): void => {
      timer = left > LONGEST_TIMEOUT
        ? setTimeout(() => wait(left - LONGEST_TIMEOUT), LONGEST_TIMEOUT)
        : setTimeout(callback, Math.max(0, left));
    };
    wait(ms);
    return () => clearTimeout(timer);
  },
};

/** Resolves after `ms`, or as soon as the signal aborts. */
export function sleep(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  if (signal?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const wake = (): void => {
      cancel();
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const cancel = clock.after(ms, wake);
    signal?.addEventListener("abort", wake);
  });
}
