import { useCallback, useEffect, useMemo, useRef, useState } from "preact/hooks";

export interface Loaded<Data> {
  /** Kept while it is loaded again, even if that fails. Forgotten when `deps` change. */
  readonly data: Data | undefined;
  readonly error: Error | undefined;
  /** True until the first answer for these `deps`. */
  readonly loading: boolean;
  reload(): void;
}

/** Loads when `deps` change, and again `everyMs` after each answer while the tab is visible. Late answers are dropped. */
export function useLoad<Data>(
  load: (signal: AbortSignal) => Promise<Data>,
  deps: readonly unknown[],
  { everyMs }: { everyMs?: number } = {},
): Loaded<Data> {
  const subject = useMemo(() => ({}), [...deps]);
  const [answer, setAnswer] = useState<{ subject: object; data?: Data; error?: Error }>();
  const [round, setRound] = useState(0);
  const latestLoad = useRef(load);
  latestLoad.current = load;

  useEffect(() => {
    const stop = new AbortController(), { signal } = stop;
    let timer: ReturnType<typeof setTimeout> | undefined;
    async function run(): Promise<void> {
      try {
        const data = await latestLoad.current(signal);
        if (!signal.aborted) setAnswer({ subject, data });
      } catch (thrown) {
        const error = thrown instanceof Error ? thrown : new Error(String(thrown));
        if (!signal.aborted) {
          setAnswer((last) => ({ subject, data: last?.subject === subject ? last.data : undefined, error }));
        }
      }
      if (everyMs && !signal.aborted) timer = setTimeout(runWhenVisible, everyMs);
    }
    function runWhenVisible(): void {
      if (document.hidden) document.addEventListener("visibilitychange", runWhenVisible, { once: true, signal });
      else void run();
    }
    void run();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [subject, round, everyMs]);

  const reload = useCallback(() => setRound((last) => last + 1), []);
  const current = answer?.subject === subject ? answer : undefined;
  return { data: current?.data, error: current?.error, loading: !current, reload };
}
