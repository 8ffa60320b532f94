import type { JSX } from "preact";
import { useLocation } from "preact-iso/router";
import { Button } from "../ui/mod.ts";

export interface Filters {
  values: Record<string, string | undefined>;
  /** From 0. */
  page: number;
  /** A change of anything but the page goes back to the first. */
  set(changes: Record<string, string>): void;
}

/** The filters of a list, which are kept in its URL. */
export function useFilters(): Filters {
  const { path, query, route } = useLocation();
  return {
    values: query,
    page: /^\d{1,6}$/.test(query.page) ? Number(query.page) : 0,
    set(changes) {
      const kept = Object.entries({ ...query, page: "", ...changes }).filter(([, value]) => value !== "");
      route(kept.length > 0 ? `${path}?${new URLSearchParams(kept)}` : path);
    },
  };
}

export function Search({ filters, label }: { filters: Filters; label: string }): JSX.Element {
  const { search = "" } = filters.values;
  function submit(event: SubmitEvent): void {
    event.preventDefault();
    filters.set({ search: String(new FormData(event.currentTarget as HTMLFormElement).get("search")) });
  }
  return (
    <form class="ops-search" role="search" onSubmit={submit}>
      <input key={search} type="search" name="search" defaultValue={search} placeholder={label} aria-label={label} />
      <Button type="submit">Search</Button>
    </form>
  );
}

export function Pager(
  { filters: { page, set }, hasOlder }: { filters: Filters; hasOlder: boolean },
): JSX.Element | null {
  if (page === 0 && !hasOlder) return null;
  return (
    <div class="action-buttons ops-pager">
      <span class="muted">Page {page + 1}</span>
      <Button disabled={page === 0} onClick={() => set({ page: String(page - 1) })}>Newer</Button>
      <Button disabled={!hasOlder} onClick={() => set({ page: String(page + 1) })}>Older</Button>
    </div>
  );
}
