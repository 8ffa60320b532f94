import { signal } from "@preact/signals";

export type Theme = "light" | "dark";

const KEY = "samovar.theme";
const systemDark = matchMedia("(prefers-color-scheme: dark)");

/** The theme in force: the one that was chosen, or else the system's. The CSS variables change before it does. */
export const theme = signal<Theme>("light");

export function chooseTheme(chosen: Theme): void {
  apply(chosen);
  localStorage.setItem(KEY, chosen);
}

function apply(next: Theme): void {
  document.documentElement.dataset.theme = next;
  theme.value = next;
}

function follow(): void {
  const chosen = localStorage.getItem(KEY);
  apply(chosen === "dark" || (chosen !== "light" && systemDark.matches) ? "dark" : "light");
}

systemDark.addEventListener("change", follow);
follow();
