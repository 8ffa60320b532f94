import { SamovarError } from "../../client/mod.js";
import { client, request } from "../api.ts";
import { readPastRun } from "./history.ts";
import { pathOf, type RunDetail } from "./run.ts";

/** From the server while it keeps the run, and otherwise from the mart. */
export async function loadRun(id: string): Promise<RunDetail> {
  try {
    return await request<RunDetail>("GET", `/api${pathOf({ id })}`);
  } catch (error) {
    if (!(error instanceof SamovarError) || error.code !== "not_found") throw error;
  }
  const past = await readPastRun(client, id);
  if (past) return past;
  throw new SamovarError({ code: "not_found", message: "Neither this server nor the mart knows of this run" });
}
