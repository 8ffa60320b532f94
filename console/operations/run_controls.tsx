import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { RunAction } from "../../wire/runs.ts";
import { request } from "../api.ts";
import { Button } from "../ui/mod.ts";
import { ActionDialog, Problem, useAction } from "../ui/action_dialog.tsx";
import { isActive, pathOf, type Run } from "./run.ts";

interface ControlsProps {
  run: Run;
  /** Gets the run as it is now, which is a new one if a stream was started. */
  onChange(run: Run): void;
}

/** What an admin can do with a root run that this server keeps. */
export function RunControls({ run, onChange }: ControlsProps): JSX.Element | null {
  const steering = useAction(), [stopping, setStopping] = useState(false);
  const steer = (action: RunAction): Promise<void> =>
    request<Run>("POST", `/api${pathOf(run)}/${action}`).then(onChange);
  const start = (): Promise<void> => request<Run>("POST", "/api/runs", { file: run.file }).then(onChange);
  const button = (label: string, work: () => Promise<void>): JSX.Element => (
    <Button
      disabled={steering.busy}
      onClick={() => steering.attempt(work)}
    >
      {label}
    </Button>
  );
  if (!isActive(run) && run.kind !== "stream") return null;
  return (
    <div>
      <div class="action-buttons">
        {!isActive(run)
          ? button("Start", start)
          : run.status === "paused"
          ? button("Resume", () => steer("resume"))
          : button("Pause", () => steer("pause"))}
        {isActive(run) && <Button onClick={() => setStopping(true)}>Stop</Button>}
      </div>
      <Problem of={steering} />
      {stopping && (
        <ActionDialog
          title={`Stop ${run.name}?`}
          verb="Stop"
          danger
          action={() => steer("stop")}
          onClose={() => setStopping(false)}
        >
          <p>
            {run.kind === "stream"
              ? "It reads no messages until it is started again. Its spool and its rows are kept."
              : "It ends where it is, with its children, and cannot be resumed."}
          </p>
        </ActionDialog>
      )}
    </div>
  );
}
