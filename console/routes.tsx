import type { ComponentType } from "preact";
import type { IconName } from "./ui/icon.tsx";

export interface View {
  /** With `:name` for one part and `:name*` for the rest. They reach the component as props, and by `useRoute()`. */
  readonly path: string;
  /** A module whose default export is the component. All views' style sheets are loaded together. */
  load(): Promise<{ default: ComponentType<never> | ((props: never) => unknown) }>;
  /** Its entry in the navigation, in this list's order. */
  readonly nav?: { readonly label: string; readonly icon: IconName };
  /** The role that it is shown to, besides `admin`. Default: everyone. The server checks each request by itself. */
  readonly role?: "admin" | "operations";
}

/** The first part of each path is also listed in server/console_files.ts. */
export const VIEWS: readonly View[] = [
  { path: "/", load: () => import("./home/home.tsx"), nav: { label: "Home", icon: "home" } },
];
