import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import type { DashboardsResponse, PanelType } from "../../wire/dashboards.ts";
import type { WindowJson } from "../../wire/live.ts";
import { isAdmin, request } from "../api.ts";
import { Failure, Field, useLoad } from "../ui/mod.ts";
import { dashboardPage } from "./addresses.ts";
import { FormDialog } from "./form_dialog.tsx";
import { NewDashboardFields } from "./new_dashboard.tsx";
import { openDashboard, placeOfNew, saveDashboard } from "./storage.ts";
import { TypeField } from "./type_field.tsx";

/** Adds a query as a panel of a new or existing dashboard, and goes there. */
export function AddToDashboard(
  { sql, window, onClose }: { sql: string; window?: WindowJson; onClose(): void },
): JSX.Element {
  const { route } = useLocation(), [chosen, setChosen] = useState("");
  const { data, error, reload } = useLoad(() => request<DashboardsResponse>("GET", "/api/dashboards"), []);

  async function add(values: Record<string, string>): Promise<void> {
    const { blankDashboard, withPanel } = await import("./document.ts");
    const existing = chosen ? await openDashboard(chosen) : undefined, place = existing ?? placeOfNew(values);
    const text = withPanel(existing?.text ?? blankDashboard(place.name, values.dashboardTitle), {
      title: values.title || undefined,
      type: values.type as PanelType,
      sql: sql.trim(),
      window,
      refresh: window ? undefined : "1m",
      width: existing ? undefined : 12,
    });
    await saveDashboard(place, text, existing?.revision ?? null);
    route(dashboardPage(place.name));
  }

  return (
    <FormDialog title="Add to dashboard" action="Add" onSubmit={add} onClose={onClose}>
      <div class="dashboard-fields">
        <Field label="Panel title">
          <input name="title" />
        </Field>
        <TypeField initial={window ? "timeseries" : "table"} />
      </div>
      <Field label="Add to">
        <select value={chosen} onChange={(event) => setChosen(event.currentTarget.value)}>
          <option value="">A new dashboard</option>
          {data?.dashboards.filter(({ own }) => own || isAdmin()).map(({ name, title }) => (
            <option key={name} value={name}>{title}</option>
          ))}
        </select>
      </Field>
      {error && <Failure error={error} onRetry={reload} />}
      {!chosen && <NewDashboardFields title="My dashboard" />}
    </FormDialog>
  );
}
