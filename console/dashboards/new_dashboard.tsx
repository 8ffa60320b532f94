import type { JSX } from "preact";
import { useLocation } from "preact-iso/router";
import type { DashboardSource, DashboardSummary } from "../../wire/dashboards.ts";
import { isAdmin, request } from "../api.ts";
import { Field } from "../ui/mod.ts";
import { dashboardPage, dashboardRoute } from "./addresses.ts";
import { FormDialog } from "./form_dialog.tsx";
import { placeOfNew, saveDashboard } from "./storage.ts";

export function NewDashboardFields({ title }: { title: string }): JSX.Element {
  return (
    <div class="dashboard-fields">
      <Field label="Dashboard title">
        <input name="dashboardTitle" required maxLength={200} defaultValue={title} />
      </Field>
      {isAdmin() && (
        <Field label="Keep it">
          <select name="keptIn">
            <option value="own">As my own</option>
            <option value="project">As a file of the project</option>
          </select>
        </Field>
      )}
    </div>
  );
}

/** Makes an empty dashboard or a copy of one, and goes on to edit it. */
export function NewDashboard({ original, onClose }: { original?: DashboardSummary; onClose(): void }): JSX.Element {
  const { route } = useLocation();
  async function create(values: Record<string, string>): Promise<void> {
    const { blankDashboard, copyOf } = await import("./document.ts");
    const place = placeOfNew(values), title = values.dashboardTitle;
    const source = original && await request<DashboardSource>("GET", `${dashboardRoute(original.name)}/source`);
    await saveDashboard(
      place,
      source ? copyOf(source.text, place.name, title) : blankDashboard(place.name, title),
      null,
    );
    route(`${dashboardPage(place.name)}/edit`);
  }
  return (
    <FormDialog
      title={original ? "Copy dashboard" : "New dashboard"}
      action="Create"
      onSubmit={create}
      onClose={onClose}
    >
      <NewDashboardFields title={original ? `${original.title} (copy)` : ""} />
    </FormDialog>
  );
}
