import type { ComponentChildren, JSX } from "preact";

interface TabsProps<Id extends string> {
  tabs: readonly { readonly id: Id; readonly label: ComponentChildren }[];
  active: Id;
  onChange(id: Id): void;
}

/** The row of tabs alone. The caller shows the active one's content after it. */
export function Tabs<Id extends string>({ tabs, active, onChange }: TabsProps<Id>): JSX.Element {
  function move(event: KeyboardEvent, from: number): void {
    const targets: Record<string, number> = { ArrowLeft: from - 1, ArrowRight: from + 1, Home: 0, End: -1 };
    if (!Object.hasOwn(targets, event.key)) return;
    event.preventDefault();
    const to = (targets[event.key] + tabs.length) % tabs.length;
    ((event.currentTarget as HTMLElement).parentElement!.children[to] as HTMLElement).focus();
    onChange(tabs[to].id);
  }
  return (
    <div class="tabs" role="tablist">
      {tabs.map(({ id, label }, index) => (
        <button
          key={id}
          type="button"
          role="tab"
          aria-selected={id === active}
          tabIndex={id === active ? 0 : -1}
          onClick={() => onChange(id)}
          onKeyDown={(event) => move(event, index)}
        >
          {label}
        </button>
      ))}
    </div>
  );
}
