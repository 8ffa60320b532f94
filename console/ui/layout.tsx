import type { ComponentChildren, JSX } from "preact";
import { useEffect } from "preact/hooks";

interface Parts {
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

/** A whole view. Its children are stacked, and a text title also names the browser's tab. */
export function Page({ title, actions, children }: Parts & { title: ComponentChildren }): JSX.Element {
  useEffect(() => {
    document.title = typeof title === "string" ? `${title} · Samovar` : "Samovar";
  }, [title]);
  return (
    <div class="page">
      <header class="page-header">
        <h1>{title}</h1>
        {actions && <div class="actions">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

export function Card({ title, actions, children }: Parts & { title?: ComponentChildren }): JSX.Element {
  return (
    <section class="card">
      {(title || actions) && (
        <header class="card-header">
          {title && <h2>{title}</h2>}
          {actions && <div class="actions">{actions}</div>}
        </header>
      )}
      <div class="card-body">{children}</div>
    </section>
  );
}
