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
  {
    path: "/dashboards",
    load: () => import("./dashboards/list_page.tsx"),
    nav: { label: "Dashboards", icon: "dashboards" },
  },
  { path: "/dashboards/:name", load: () => import("./dashboards/dashboard_page.tsx") },
  { path: "/dashboards/:name/edit", load: () => import("./dashboards/edit_page.tsx") },
  {
    path: "/workbench",
    load: () => import("./workbench/workbench.tsx"),
    nav: { label: "Workbench", icon: "workbench" },
  },
  {
    path: "/files",
    load: () => import("./files/files_page.tsx"),
    nav: { label: "Files", icon: "files" },
    role: "admin",
  },
  { path: "/files/:path+", load: () => import("./files/file_page.tsx"), role: "admin" },
  {
    path: "/new-stream",
    load: () => import("./new_stream/new_stream.tsx"),
    nav: { label: "New stream", icon: "plus" },
    role: "admin",
  },
  {
    path: "/runs",
    load: () => import("./operations/runs_page.tsx"),
    nav: { label: "Runs", icon: "runs" },
    role: "operations",
  },
  { path: "/runs/:id", load: () => import("./operations/run_page.tsx"), role: "operations" },
  {
    path: "/rejected",
    load: () => import("./operations/rejected_page.tsx"),
    nav: { label: "Rejected rows", icon: "rejected" },
    role: "operations",
  },
  {
    path: "/admin",
    load: () => import("./admin/admin_page.tsx"),
    nav: { label: "Administration", icon: "admin" },
    role: "admin",
  },
  { path: "/account", load: () => import("./admin/account_page.tsx") },
];
