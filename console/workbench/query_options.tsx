import type { JSX } from "preact";
import { isAdmin } from "../api.ts";
import { Field } from "../ui/mod.ts";
import { defaultWindow, type Draft, LOG_LEVELS, MODES } from "./draft.ts";

/** More would pass the height that a browser can scroll. */
const MOST_ROWS = 500_000;

interface Props {
  draft: Draft;
  streaming: boolean;
  parameterNames: readonly string[];
  onChange(change: Partial<Draft>): void;
}

export function QueryOptions({ draft, streaming, parameterNames, onChange }: Props): JSX.Element {
  const inRows = draft.mode === "rows";
  const length = (key: "size" | "every" | "limit", label: string, isCount: boolean, placeholder = ""): JSX.Element => (
    <Field label={isCount ? `${label} (rows)` : label}>
      <input
        value={draft[key]}
        required={key === "size"}
        placeholder={placeholder}
        // The server would take a bare number for milliseconds, which few people mean.
        pattern={isCount ? "\\s*\\d+\\s*" : ".*[a-zA-Z].*"}
        title={isCount ? "A number of rows" : "A time with its unit, such as 500ms, 10s, 5m or 1h"}
        onInput={({ currentTarget }) => onChange({ [key]: currentTarget.value })}
      />
    </Field>
  );
  function setMode(mode: Draft["mode"]): void {
    onChange((mode === "rows") === inRows ? { mode } : defaultWindow(mode));
  }
  return (
    <div class="workbench-options">
      {streaming && (
        <Field label="Window">
          <select value={draft.mode} onChange={({ currentTarget }) => setMode(currentTarget.value as Draft["mode"])}>
            {Object.entries(MODES).map(([mode, label]) => <option key={mode} value={mode}>{label}</option>)}
          </select>
        </Field>
      )}
      {draft.mode !== "none" && (
        <>
          {length("size", "Size", inRows)}
          {length("every", "Every", inRows, "as size")}
          {length("limit", "Limit", !inRows, "none")}
        </>
      )}
      <Field label="Max rows">
        <input
          type="number"
          required
          min={1}
          max={MOST_ROWS}
          value={draft.maxRows}
          onInput={({ currentTarget }) => onChange({ maxRows: currentTarget.value })}
        />
      </Field>
      {isAdmin() && (
        <Field label="Log level">
          <select
            value={draft.logLevel}
            onChange={({ currentTarget }) => onChange({ logLevel: LOG_LEVELS[currentTarget.selectedIndex] })}
          >
            {LOG_LEVELS.map((level) => <option key={level}>{level}</option>)}
          </select>
        </Field>
      )}
      {parameterNames.map((name) => (
        <Field key={name} label={`Parameter ${name}`}>
          <input
            value={draft.parameters.get(name) ?? ""}
            placeholder={name.startsWith("$") ? "NULL" : "default"}
            onInput={({ currentTarget }) =>
              onChange({ parameters: new Map(draft.parameters).set(name, currentTarget.value) })}
          />
        </Field>
      ))}
    </div>
  );
}
