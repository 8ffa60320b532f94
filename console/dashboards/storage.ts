import type { DashboardJson, DashboardSource } from "../../wire/dashboards.ts";
import { request } from "../api.ts";
import { dashboardRoute } from "./addresses.ts";

/** A file of the project, or without `file`, the user's own. */
export type Place = Pick<DashboardJson, "name" | "file">;

export type Opened = Place & DashboardSource & { own: boolean };

export async function openDashboard(name: string): Promise<Opened> {
  const { file, own } = await request<DashboardJson>("GET", dashboardRoute(name));
  const route = file ? `/api/file?${new URLSearchParams({ path: file })}` : `${dashboardRoute(name)}/source`;
  return { name, file, own, ...await request<DashboardSource>("GET", route) };
}

/** A null `revision` creates it. */
export async function saveDashboard({ name, file }: Place, text: string, revision: string | null): Promise<void> {
  if (file) await request("PUT", "/api/file", { path: file, text, revision });
  else await request("PUT", dashboardRoute(name), { text, revision });
}

export async function deleteDashboard({ name, file, revision }: Opened): Promise<void> {
  await request("DELETE", file ? `/api/file?${new URLSearchParams({ path: file, revision })}` : dashboardRoute(name));
}

/** From the values of `NewDashboardFields`. */
export function placeOfNew({ dashboardTitle, keptIn }: Record<string, string>): Place {
  const words = dashboardTitle.normalize().toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["dashboard"];
  const name = words.join("-").slice(0, 60);
  return { name, file: keptIn === "project" ? `${name}.dashboard.yaml` : undefined };
}
