import type { JSX } from "preact";
import type { DashboardsResponse } from "../../wire/dashboards.ts";
import type { OverviewResponse } from "../../wire/overview.ts";
import type { RunsResponse } from "../../wire/runs.ts";
import { isAdmin, isOperator, request } from "../api.ts";
import { Card, Empty, Failure, Icon, Loading, Page, useLoad } from "../ui/mod.ts";
import { recentFailures } from "./failures.ts";
import { ServiceList } from "./service_list.tsx";
import { DefinitionErrors, RecentFailures } from "./troubles.tsx";
import "./home.css";

export default function Home(): JSX.Element {
  const overview = useLoad(() => request<OverviewResponse>("GET", "/api/overview"), [], { everyMs: 2000 });
  const runs = useLoad(
    async () => isOperator() ? (await request<RunsResponse>("GET", "/api/runs")).runs : [],
    [],
    { everyMs: 5000 },
  );
  const { services, problems = [] } = overview.data ?? {};
  const newStream = isAdmin() && (
    <a class="button primary" href="/new-stream">
      <Icon name="plus" />New stream
    </a>
  );
  return (
    <Page title="Home" actions={newStream}>
      {overview.error && <Failure error={overview.error} onRetry={overview.reload} />}
      {problems.length > 0 && <DefinitionErrors problems={problems} />}
      <div class="home">
        <div class="home-column" data-stale={Boolean(overview.error)}>
          <Card title="Services">
            {overview.loading ? <Loading /> : services && <ServiceList services={services} />}
          </Card>
          <Card title="Recent failures" actions={isOperator() && <a href="/runs">Run history</a>}>
            {runs.error && !overview.error && <Failure error={runs.error} onRetry={runs.reload} />}
            {overview.loading || runs.loading
              ? <Loading />
              : services && runs.data && <RecentFailures failures={recentFailures(services, runs.data)} />}
          </Card>
        </div>
        <Card title="Dashboards" actions={<a href="/dashboards">See all</a>}>
          <Dashboards />
        </Card>
      </div>
    </Page>
  );
}

function Dashboards(): JSX.Element {
  const { data, error, reload } = useLoad(() => request<DashboardsResponse>("GET", "/api/dashboards"), [], {
    everyMs: 10_000,
  });
  if (!data) return error ? <Failure error={error} onRetry={reload} /> : <Loading />;
  if (data.dashboards.length === 0) {
    return (
      <Empty title="No dashboards yet">
        Run a query in the <a href="/workbench">workbench</a>, and choose “Add to dashboard”.
      </Empty>
    );
  }
  return (
    <ul class="home-list">
      {data.dashboards.map(({ name, title, description, own }) => (
        <li key={name}>
          <div class="home-line">
            <a href={`/dashboards/${encodeURIComponent(name)}`}>{title}</a>
            {own && <small>Yours</small>}
          </div>
          {description && <p class="home-detail">{description}</p>}
        </li>
      ))}
    </ul>
  );
}
