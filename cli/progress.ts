import { systemClock } from "../engine/clock.ts";
import type { StepReport } from "../engine/events.ts";
import { setStatusLine } from "./terminal.ts";

const REFRESH_MS = 250;

/** Keeps a line of progress at the foot of the terminal, if stderr is one, until the returned function is called. */
export function showProgress(steps: () => readonly StepReport[], isJob: boolean): () => void {
  if (!Deno.stderr.isTerminal()) return () => {};
  const startedAt = systemClock.elapsed();
  const timer = setInterval(() => {
    const seconds = Math.floor((systemClock.elapsed() - startedAt) / 1000);
    const parts = isJob
      ? steps().map(({ name }) => name).reverse()
      : steps().map(({ name, counters: { read, written } }) =>
        `${name} ${Math.max(read, written).toLocaleString("en")}`
      );
    setStatusLine(`${seconds}s  ${parts.join(isJob ? " < " : " > ")}`);
  }, REFRESH_MS);
  return () => {
    clearInterval(timer);
    setStatusLine("");
  };
}
