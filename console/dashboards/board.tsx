import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { DashboardJson, VariableJson } from "../../wire/dashboards.ts";
import { client } from "../api.ts";
import { cellText } from "../grid/cells.ts";
import { Field, useLoad } from "../ui/mod.ts";
import { Panel } from "./panel.tsx";
import "./dashboards.css";

const MAX_OPTIONS = 1000;
const OPTIONS_MS = 30_000;
const PREFIX = "var-";

/** A dashboard's variables and panels. */
export function Board(
  { dashboard: { variables, panels }, actionsOf }: {
    dashboard: DashboardJson;
    actionsOf?(index: number): ComponentChildren;
  },
): JSX.Element {
  const [address, setAddress] = useState(location.search);
  const [firstOptions, setFirstOptions] = useState<ReadonlyMap<string, string | null>>(new Map());

  /** Undefined until its options have come, and null if there are none. */
  function valueOf(name: string): string | null | undefined {
    const variable = variables.find((each) => each.name === name)!;
    return new URLSearchParams(address).get(PREFIX + name) ?? variable.default ?? variable.options?.[0] ??
      (variable.sql ? firstOptions.get(name) : "");
  }

  function choose(name: string, value: string): void {
    const url = new URL(location.href);
    url.searchParams.set(PREFIX + name, value);
    history.replaceState(history.state, "", url);
    setAddress(url.search);
  }

  return (
    <>
      {variables.length > 0 && (
        <div class="variables">
          {variables.map((variable) => (
            <Variable
              key={variable.name}
              variable={variable}
              value={valueOf(variable.name) ?? ""}
              onChange={(value) => choose(variable.name, value)}
              onOptions={(first) =>
                setFirstOptions((all) => new Map(all).set(variable.name, all.get(variable.name) ?? first))}
            />
          ))}
        </div>
      )}
      <div class="panels">
        {panels.map((panel, i) => {
          const values = panel.variables.map(valueOf);
          const parameters = values.every((value) => value !== undefined) ? values : undefined;
          return <Panel key={i} panel={panel} parameters={parameters} actions={actionsOf?.(i)} />;
        })}
      </div>
    </>
  );
}

interface VariableProps {
  variable: VariableJson;
  value: string;
  onChange(value: string): void;
  onOptions(first: string | null): void;
}

function Variable(
  { variable: { label, sql, options: listed }, value, onChange, onOptions }: VariableProps,
): JSX.Element {
  const [isEmpty, setEmpty] = useState(true);
  const { data: options, error, loading } = useLoad(
    async (signal) => {
      if (!sql) return listed;
      const { rows } = await client.query(sql, { maxRows: MAX_OPTIONS, raw: true, signal });
      return rows.flatMap(([cell]) => cell === null ? [] : [cellText(cell)]);
    },
    [sql, JSON.stringify(listed)],
    // A stream that has only just begun will soon have some.
    { everyMs: sql ? (isEmpty ? OPTIONS_MS / 10 : OPTIONS_MS) : undefined },
  );
  useEffect(() => {
    if (loading || !sql) return;
    onOptions(options?.[0] ?? null);
    setEmpty(!options?.length && !error);
  }, [options, loading]);
  return (
    <Field label={label} hint={!options && error?.message}>
      {sql || listed
        ? (
          <select value={value} onChange={(event) => onChange(event.currentTarget.value)}>
            {[...new Set([...options ?? [], value])].map((option) => (
              <option key={option} value={option}>{option}</option>
            ))}
          </select>
        )
        : <input defaultValue={value} onChange={(event) => onChange(event.currentTarget.value)} />}
    </Field>
  );
}
