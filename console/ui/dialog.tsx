import type { ComponentChildren, JSX } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "./controls.tsx";
import { Icon } from "./icon.tsx";

/** Open for as long as it is rendered. It holds the focus, and gives it back. */
export function Dialog(
  { title, onClose, children }: { title: ComponentChildren; onClose(): void; children?: ComponentChildren },
): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null), titleId = useId();
  useLayoutEffect(() => {
    const element = dialog.current!;
    element.showModal();
    element.querySelector<HTMLElement>(".dialog-body :is(input, select, textarea):enabled")?.focus();
    return () => element.close();
  }, []);
  return (
    <dialog ref={dialog} class="dialog" aria-labelledby={titleId} onCancel={() => onClose()}>
      <header class="dialog-header">
        <h2 id={titleId}>{title}</h2>
        <Button class="quiet" aria-label="Close" onClick={() => onClose()}>
          <Icon name="close" />
        </Button>
      </header>
      <div class="dialog-body">{children}</div>
    </dialog>
  );
}
