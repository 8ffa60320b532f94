import type { ComponentChildren, JSX } from "preact";
import { Button, Dialog, Failure } from "../ui/mod.ts";
import { useAction } from "./use_action.ts";

export function ConfirmDelete(
  { title, remove, onClose, children }: {
    title: string;
    remove(): Promise<unknown>;
    onClose(): void;
    children: ComponentChildren;
  },
): JSX.Element {
  const { run, busy, error } = useAction();
  return (
    <Dialog title={title} onClose={onClose}>
      <p>{children}</p>
      {error && <Failure error={error} />}
      <div class="actions form-end">
        <Button onClick={onClose}>Cancel</Button>
        <Button kind="danger" disabled={busy} onClick={() => run(() => remove().then(onClose))}>Delete</Button>
      </div>
    </Dialog>
  );
}
