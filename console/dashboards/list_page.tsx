import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { DashboardsResponse } from "../../wire/dashboards.ts";
import { request } from "../api.ts";
import { Button, Empty, Failure, Icon, Loading, Page, useLoad } from "../ui/mod.ts";
import { dashboardPage } from "./addresses.ts";
import { NewDashboard } from "./new_dashboard.tsx";
import "./dashboards.css";

export default function ListPage(): JSX.Element {
  const { data, error, loading, reload } = useLoad(() => request<DashboardsResponse>("GET", "/api/dashboards"), []);
  const [isCreating, setCreating] = useState(false);
  const groups = Map.groupBy(data?.dashboards ?? [], ({ own }) => own ? "Yours" : "In the project");
  const create = (
    <Button kind="primary" onClick={() => setCreating(true)}>
      <Icon name="plus" />New dashboard
    </Button>
  );
  return (
    <Page title="Dashboards" actions={create}>
      {loading && <Loading />}
      {error && <Failure error={error} onRetry={reload} />}
      {data && groups.size === 0 && (
        <Empty title="No dashboards yet">
          Make one here, or try a query in the <a href="/workbench">workbench</a> and choose Add to dashboard.
        </Empty>
      )}
      {[...groups].map(([heading, dashboards]) => (
        <section key={heading} class="dashboard-list">
          <h2>{heading}</h2>
          {dashboards.map(({ name, title, description }) => (
            <a key={name} class="card" href={dashboardPage(name)}>
              <Icon name="dashboards" />
              <strong>{title}</strong>
              <span class="muted">{description ?? name}</span>
            </a>
          ))}
        </section>
      ))}
      {isCreating && <NewDashboard onClose={() => setCreating(false)} />}
    </Page>
  );
}
