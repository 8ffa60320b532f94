import type { JSX } from "preact";
import type { ServiceJson } from "../../wire/http.ts";
import { Field, StatusBadge } from "../ui/mod.ts";

interface Props {
  service: ServiceJson;
  services: readonly ServiceJson[];
  onChoose(service: ServiceJson): void;
}

export function ServicePanel({ service, services, onChoose }: Props): JSX.Element {
  const isListed = services.includes(service), choices = isListed ? services : [service, ...services];
  return (
    <aside class="workbench-service">
      <Field label="Service">
        <select value={service.name} onChange={({ currentTarget }) => onChoose(choices[currentTarget.selectedIndex])}>
          {choices.map(({ name }) => <option key={name} value={name}>{name}</option>)}
        </select>
      </Field>
      <p class="muted">
        <StatusBadge status={isListed ? service.status : "removed"} /> {service.kind}
      </p>
      {service.reason && <p class="workbench-reason">{service.reason}</p>}
      <ul aria-label="Columns" tabIndex={0}>
        {service.columns.map(({ name, type }) => (
          <li key={name}>
            <code title={name}>{name}</code>
            <small class="muted">{type}</small>
          </li>
        ))}
      </ul>
    </aside>
  );
}
