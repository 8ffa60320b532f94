import type { JSX } from "preact";
import { useEffect, useMemo, useReducer } from "preact/hooks";
import { client } from "../api.ts";
import { StatusBadge } from "../ui/mod.ts";
import { follow, type Results, type Source } from "./follow.ts";

/** A query's results as they come. However quickly that is, they are drawn once a frame, and not in a hidden tab. */
export function useResults(source: Source): Results {
  const key = JSON.stringify(source), results = useMemo((): Results => ({}), [key]);
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  useEffect(() => {
    const stop = new AbortController();
    let frame: number | undefined;
    const changed = (): void => void (frame ??= requestAnimationFrame(() => (frame = undefined, redraw(undefined))));
    void follow(client, source, results, changed, stop.signal);
    return () => {
      stop.abort();
      if (frame) cancelAnimationFrame(frame);
    };
  }, [results]);
  return results;
}

export function StaleBadge({ staleSince }: Results): JSX.Element | null {
  if (!staleSince) return null;
  return (
    <span class="chart-stale" role="status" title="The connection was lost. It resumes by itself.">
      <StatusBadge status="stale" /> <time>since {staleSince.toLocaleTimeString(undefined, { hourCycle: "h23" })}</time>
    </span>
  );
}
