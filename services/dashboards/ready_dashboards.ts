import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseYaml } from "../project/yaml_file.ts";
import { type Dashboard, dashboardOf } from "./dashboard_file.ts";

const FOLDER = fileURLToPath(new URL("./ready/", import.meta.url));

let ready: readonly Dashboard[] | undefined;

/** The dashboards over the mart that every project has. They are read when someone first asks. */
export function readyDashboards(): readonly Dashboard[] {
  return ready ??= readdirSync(FOLDER).filter((name) => name.endsWith(".yaml")).sort().map((name) => {
    const file = join(FOLDER, name), text = readFileSync(file, "utf8"), { value, locate } = parseYaml(file, text);
    return dashboardOf(file, text, value as Record<string, unknown>, locate);
  });
}
