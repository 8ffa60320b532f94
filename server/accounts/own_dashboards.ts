import type { OwnDashboard, OwnStore } from "../../services/dashboards/dashboards.ts";
import type { AccountsDatabase } from "./database.ts";

/** They are kept with the accounts, so that a new user never inherits those of a removed namesake. */
export class OwnDashboards implements OwnStore {
  constructor(private readonly database: AccountsDatabase) {}

  list(user: string): OwnDashboard[] {
    return this.database.all<{ json: string }>("SELECT json FROM dashboards WHERE user = ? ORDER BY name", user)
      .map(({ json }) => JSON.parse(json));
  }

  put(user: string, dashboard: OwnDashboard): void {
    const sql = "INSERT OR REPLACE INTO dashboards VALUES (?, ?, ?)";
    this.database.change(() => this.database.run(sql, user, dashboard.name, JSON.stringify(dashboard)));
  }

  remove(user: string, name: string): void {
    this.database.change(() => this.database.run("DELETE FROM dashboards WHERE user = ? AND name = ?", user, name));
  }
}
