import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { Button } from "./controls.tsx";
import { Dialog } from "./dialog.tsx";
import "./action_dialog.css";

export interface Action {
  busy: boolean;
  /** Why the last attempt failed. */
  problem?: string;
  attempt(work: () => Promise<unknown>): Promise<void>;
}

export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "attempt">>({ busy: false });
  async function attempt(work: () => Promise<unknown>): Promise<void> {
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, problem: (error as Error).message });
    }
  }
  return { ...state, attempt };
}

export function Problem({ of: { problem } }: { of: Action }): JSX.Element | null {
  return problem ? <p class="action-problem" role="alert">{problem}</p> : null;
}

interface ActionDialogProps {
  title: string;
  /** The label of the button that does it. */
  verb: string;
  danger?: boolean;
  /** Gets the form's fields. The dialog closes once it has succeeded. */
  action(form: FormData): Promise<unknown>;
  onClose(): void;
  children?: ComponentChildren;
}

/** A form or a question. It stays open with the reason if the server refuses. */
export function ActionDialog({ title, verb, danger, action, onClose, children }: ActionDialogProps): JSX.Element {
  const sending = useAction();
  function submit(event: SubmitEvent): void {
    event.preventDefault();
    const form = new FormData(event.currentTarget as HTMLFormElement);
    sending.attempt(() => action(form).then(onClose));
  }
  return (
    <Dialog title={title} onClose={onClose}>
      <form class="action-form" onSubmit={submit}>
        {children}
        <Problem of={sending} />
        <div class="action-buttons">
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" kind={danger ? "danger" : "primary"} disabled={sending.busy}>{verb}</Button>
        </div>
      </form>
    </Dialog>
  );
}
