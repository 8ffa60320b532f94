import type { JSX } from "preact";
import type { ServiceStatus } from "../../wire/http.ts";
import { RATE_SAMPLES, type ServiceOverview } from "../../wire/overview.ts";
import { isAdmin, isOperator } from "../api.ts";
import { Empty, StatusBadge } from "../ui/mod.ts";
import { areaUnder, currentRate, sparklinePath } from "./sparkline.ts";

/** The unwell come first. */
const URGENCY: Record<ServiceStatus, number> = {
  failed: 0,
  degraded: 1,
  stopped: 2,
  paused: 2,
  starting: 3,
  running: 3,
  ready: 4,
};

const RATE = new Intl.NumberFormat(undefined, { notation: "compact", maximumSignificantDigits: 2 });

export function ServiceList({ services }: { services: ServiceOverview[] }): JSX.Element {
  if (services.length === 0) {
    return (
      <Empty title="There are no services yet">
        {isAdmin()
          ? (
            <>
              Choose <a href="/new-stream">New stream</a> to turn a broker’s topic into a table.
            </>
          )
          : "An administrator can give you a role that reads some."}
      </Empty>
    );
  }
  const sorted = services.toSorted((a, b) => URGENCY[a.status] - URGENCY[b.status] || a.name.localeCompare(b.name));
  return (
    <ul class="home-list">
      {sorted.map((service) => <ServiceRow key={`${service.kind} ${service.name}`} {...service} />)}
    </ul>
  );
}

function ServiceRow({ name, kind, status, reason, rates, rejected }: ServiceOverview): JSX.Element {
  const isService = kind !== "transformation", rate = currentRate(rates), line = sparklinePath(rates);
  const rejects = `${rejected?.toLocaleString()} rejected`;
  return (
    <li class="home-service">
      <div>
        <a href={isService ? `/workbench?service=${encodeURIComponent(name)}` : "/runs"}>{name}</a>
        <p class="home-detail">
          {kind}
          {Boolean(rejected) && (
            <>
              · {isOperator() ? <a href="/rejected">{rejects}</a> : rejects}
            </>
          )}
        </p>
      </div>
      <svg class="home-sparkline" viewBox={`0 0 ${RATE_SAMPLES - 1} 1`} preserveAspectRatio="none" aria-hidden="true">
        {kind !== "regular" && <path class="home-baseline" d={`M0 1H${RATE_SAMPLES - 1}`} />}
        <path class="home-area" d={areaUnder(line)} />
        <path d={line} />
      </svg>
      <span class="home-rate">
        {rate !== undefined && (
          <>
            {RATE.format(rate)} <small>{isService ? "rows/s" : "msg/s"}</small>
          </>
        )}
      </span>
      <StatusBadge status={status} />
      {reason && <p class="home-reason">{reason}</p>}
    </li>
  );
}
