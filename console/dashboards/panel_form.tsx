import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { DEFAULT_POINTS, GRID_COLUMNS, type PanelType } from "../../wire/dashboards.ts";
import type { WindowJson } from "../../wire/live.ts";
import { Field } from "../ui/mod.ts";
import type { WrittenPanel } from "./document.ts";
import { FormDialog } from "./form_dialog.tsx";
import { TypeField } from "./type_field.tsx";

const UPDATES = {
  time: "By windows of time",
  rows: "By windows of rows",
  event: "By windows of event time",
  refresh: "At an interval",
  once: "Only on opening",
};

interface PanelFormProps {
  /** Absent for a new one. */
  panel?: WrittenPanel;
  onSubmit(panel: WrittenPanel): Promise<void>;
  onClose(): void;
}

export function PanelForm({ panel, onSubmit, onClose }: PanelFormProps): JSX.Element {
  const { window, refresh, ...written } = panel ?? { window: { mode: "time", size: "5s", every: "1s" } };
  const [updates, setUpdates] = useState<string>(window?.mode ?? (refresh ? "refresh" : "once"));
  const isWindow = updates !== "refresh" && updates !== "once",
    sameMode = updates === window?.mode ? window : undefined;

  function submit(values: Record<string, string>): Promise<void> {
    const number = (name: string): number | undefined => values[name] ? Number(values[name]) : undefined;
    const length = (name: string): string | number | undefined =>
      /^\d+$/.test(values[name]) ? number(name) : values[name] || undefined;
    return onSubmit({
      title: values.title || undefined,
      type: values.type as PanelType,
      sql: values.sql,
      window: isWindow
        ? { ...sameMode, mode: updates, size: length("size"), every: length("every") } as WindowJson
        : undefined,
      refresh: length("refresh"),
      unit: values.unit || undefined,
      ...Object.fromEntries(
        ["width", "height", "points", "decimals", "min", "max"].map((name) => [name, number(name)]),
      ),
    });
  }

  const numberField = (name: keyof typeof written, label: string, placeholder: string | number): JSX.Element => (
    <Field label={label}>
      <input
        name={name}
        type="number"
        step="any"
        placeholder={`${placeholder}`}
        defaultValue={`${written[name] ?? ""}`}
      />
    </Field>
  );
  return (
    <FormDialog title={panel ? "Edit panel" : "Add panel"} action="Apply" onSubmit={submit} onClose={onClose}>
      <div class="dashboard-fields">
        <Field label="Title">
          <input name="title" defaultValue={written.title} />
        </Field>
        <TypeField initial={written.type ?? "timeseries"} />
      </div>
      <Field label="Query" hint="Numbers are drawn, and the other columns name them. ${NAME} is a variable's value.">
        <textarea name="sql" required rows={5} spellcheck={false} defaultValue={written.sql} />
      </Field>
      <div class="dashboard-fields">
        <Field label="Updates">
          <select value={updates} onChange={(event) => setUpdates(event.currentTarget.value)}>
            {Object.entries(UPDATES).map(([id, label]) => <option key={id} value={id}>{label}</option>)}
          </select>
        </Field>
        {isWindow && (
          <div key={updates} class="dashboard-fields narrow">
            <Field label="Size">
              <input name="size" required defaultValue={`${sameMode?.size ?? (updates === "rows" ? 100 : "5s")}`} />
            </Field>
            <Field label="Every">
              <input name="every" placeholder="its size" defaultValue={`${sameMode?.every ?? ""}`} />
            </Field>
          </div>
        )}
        {updates === "refresh" && (
          <Field label="Interval">
            <input name="refresh" required defaultValue={`${refresh ?? "30s"}`} />
          </Field>
        )}
      </div>
      <div class="dashboard-fields narrow">
        {numberField("width", `Width /${GRID_COLUMNS}`, 6)}
        {numberField("height", "Height", 2)}
        {numberField("points", "Points", DEFAULT_POINTS)}
        <Field label="Unit">
          <input name="unit" defaultValue={written.unit} />
        </Field>
        {numberField("decimals", "Decimals", "auto")}
        {numberField("min", "Min", "auto")}
        {numberField("max", "Max", "auto")}
      </div>
    </FormDialog>
  );
}
