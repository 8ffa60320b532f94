import type { ComponentChildren, ComponentProps, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

type ButtonProps = Omit<ComponentProps<"button">, "class"> & { kind?: "primary" | "plain" | "danger"; class?: string };

/** It submits a form only with `type="submit"`. A link looks the same with `class="button"` or `"button primary"`. */
export function Button({ kind = "plain", class: more = "", ...rest }: ButtonProps): JSX.Element {
  return <button type="button" {...rest} class={`button ${kind} ${more}`} />;
}

export function Field(
  { label, hint, children }: { label: ComponentChildren; hint?: ComponentChildren; children?: ComponentChildren },
): JSX.Element {
  return (
    <div class="field">
      <label>
        <span class="field-label">{label}</span>
        {children}
      </label>
      {hint && <small class="field-hint">{hint}</small>}
    </div>
  );
}

export function CopyButton({ text }: { text: string }): JSX.Element {
  const [outcome, setOutcome] = useState<string>();
  useEffect(() => {
    if (!outcome) return;
    const timer = setTimeout(() => setOutcome(undefined), 2000);
    return () => clearTimeout(timer);
  }, [outcome]);
  return (
    <Button aria-live="polite" onClick={async () => setOutcome(await copy(text) ? "Copied" : "Cannot copy")}>
      {outcome ?? "Copy"}
    </Button>
  );
}

async function copy(text: string): Promise<boolean> {
  if (navigator.clipboard) return await navigator.clipboard.writeText(text).then(() => true, () => false);
  // A page that came over plain HTTP from another machine has no `navigator.clipboard`.
  function fill(event: ClipboardEvent): void {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  }
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  return copied;
}
