import type { ComponentChildren, JSX } from "preact";
import { Button } from "./controls.tsx";

const TONES = {
  ok: ["ready", "running", "live", "end", "finished", "ok"],
  warn: ["starting", "paused", "degraded", "stale"],
  bad: ["failed", "error"],
};

/** A run's status is stored as a noun. */
const WORDS = new Map([["end", "finished"], ["stop", "stopped"], ["error", "failed"]]);

export function StatusBadge({ status }: { status: string }): JSX.Element {
  const tone = Object.entries(TONES).find(([, statuses]) => statuses.includes(status))?.[0];
  return <span class="status-badge" data-status={status} data-tone={tone}>{WORDS.get(status) ?? status}</span>;
}

export function Empty({ title, children }: { title: ComponentChildren; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <div>{children}</div>}
    </div>
  );
}

export function Loading(): JSX.Element {
  return <div class="loading" role="status">Loading…</div>;
}

export function Failure({ error, onRetry }: { error: unknown; onRetry?(): void }): JSX.Element {
  return (
    <div class="failure" role="alert">
      <span>{(error as Partial<Error> | undefined)?.message ?? String(error)}</span>
      {onRetry && <Button onClick={() => onRetry()}>Try again</Button>}
    </div>
  );
}
