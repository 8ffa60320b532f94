import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { LogLineJson, RunLogResponse } from "../../wire/runs.ts";
import { client } from "../api.ts";
import { Empty, Failure, Loading } from "../ui/mod.ts";
import { pathOf } from "./run.ts";

const MAX_LINES = 2000;
const PAUSE_MS = 250;
const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

interface Followed {
  lines: LogLineJson[];
  /** How many lines the log has had. */
  next: number;
}

/** Follows a run's log to its end. */
export function RunLog({ id }: { id: string }): JSX.Element {
  const [log, setLog] = useState<Followed>(), [error, setError] = useState<Error>(), [tries, setTries] = useState(0);
  const box = useRef<HTMLDivElement>(null), atEnd = useRef(true);
  useEffect(() => {
    const leaving = new AbortController();
    setError(undefined);
    follow(id, leaving.signal, setLog).catch((error) => leaving.signal.aborted || setError(error));
    return () => leaving.abort();
  }, [id, tries]);
  useLayoutEffect(() => void (atEnd.current && box.current?.scrollTo(0, box.current.scrollHeight)), [log]);

  if (error) return <Failure error={error} onRetry={() => setTries(tries + 1)} />;
  if (!log) return <Loading />;
  if (log.next === 0) return <Empty title="Nothing has been logged" />;
  const earlier = log.next - log.lines.length;
  return (
    <div
      class="run-log"
      role="log"
      aria-label="Log"
      tabIndex={0}
      ref={box}
      onScroll={({ currentTarget: it }) => atEnd.current = it.scrollHeight - it.scrollTop - it.clientHeight < 8}
    >
      {earlier > 0 && <p class="muted">{earlier.toLocaleString()} earlier lines are no longer kept.</p>}
      {log.lines.map(({ at, level, message }, i) => (
        <div key={earlier + i} data-level={level}>
          <time dateTime={at} title={at}>{TIME.format(new Date(at))}</time>
          <b>{level}</b>
          <span>{message}</span>
        </div>
      ))}
    </div>
  );
}

async function follow(id: string, signal: AbortSignal, show: (log: Followed) => void): Promise<void> {
  let log: Followed = { lines: [], next: 0 };
  while (true) {
    const path = `/api${pathOf({ id })}/log?after=${log.next}`;
    const { lines, dropped, next, ended } = await client.request<RunLogResponse>("GET", path, { signal });
    // Lines from before a hole go too, so that what is shown has none.
    show(log = { lines: [...(dropped > 0 ? [] : log.lines), ...lines].slice(-MAX_LINES), next });
    if (ended) return;
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
}
