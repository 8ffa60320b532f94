import type { JSX } from "preact";
import type { PanelType } from "../../wire/dashboards.ts";
import { Field } from "../ui/mod.ts";

const NAMES: Record<PanelType, string> = {
  timeseries: "Time series",
  bars: "Bars",
  value: "Single value",
  gauge: "Gauge",
  table: "Table",
};

export function TypeField({ initial }: { initial: PanelType }): JSX.Element {
  return (
    <Field label="Show as">
      <select name="type">
        {Object.entries(NAMES).map(([type, name]) => (
          <option key={type} value={type} selected={type === initial}>{name}</option>
        ))}
      </select>
    </Field>
  );
}
