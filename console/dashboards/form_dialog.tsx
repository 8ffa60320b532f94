import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { Button, Dialog, Failure } from "../ui/mod.ts";
import "./dashboards.css";

interface FormDialogProps {
  title: string;
  /** The words on its button. */
  action: string;
  kind?: "primary" | "danger";
  /** What it throws is shown in the dialog. */
  onSubmit(values: Record<string, string>): Promise<void>;
  onClose(): void;
  children?: ComponentChildren;
}

export function FormDialog(
  { title, action, kind = "primary", onSubmit, onClose, children }: FormDialogProps,
): JSX.Element {
  const [error, setError] = useState<Error>(), [isBusy, setBusy] = useState(false);
  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    const values = Object.fromEntries(new FormData(event.currentTarget as HTMLFormElement)) as Record<string, string>;
    setBusy(true);
    setError(await onSubmit(values).then(() => undefined, (error) => error));
    setBusy(false);
  }
  return (
    <Dialog title={title} onClose={onClose}>
      <form class="dashboard-form" onSubmit={submit}>
        {children}
        {error && <Failure error={error} />}
        <div class="actions">
          <Button onClick={onClose}>Cancel</Button>
          <Button kind={kind} type="submit" disabled={isBusy}>{action}</Button>
        </div>
      </form>
    </Dialog>
  );
}
