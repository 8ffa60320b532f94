import type { ComponentChildren, JSX } from "preact";
import type { StepJson } from "../../wire/files.ts";
import { Button } from "../ui/mod.ts";
import { Check, Choice, TextInput } from "./inputs.tsx";
import type { QueryPushdown, Service } from "./service_edits.ts";

export const PARAMETER_LIST = "service-parameters";

export interface FormProps {
  service: Service;
  /** Absent while the step's source cannot be reached. */
  step?: StepJson;
  change(part: Partial<Service>): void;
}

interface ListProps<Item> {
  items: readonly Item[] | undefined;
  /** Absent when none can be added. */
  blank?: Item;
  addLabel: string;
  onChange(items: Item[] | undefined): void;
  children(item: Item, change: (part: Partial<Item>) => void): ComponentChildren;
}

function PushdownList<Item extends { enabled?: boolean }>(
  { items = [], blank, addLabel, onChange, children }: ListProps<Item>,
): JSX.Element {
  return (
    <>
      {items.map((item, i) => (
        <fieldset key={i} class="pushdown">
          {children(item, (part) => onChange(items.with(i, { ...item, ...part })))}
          <div class="actions">
            <Check
              label="Enabled"
              checked={item.enabled !== false}
              onChange={(on) => onChange(items.with(i, { ...item, enabled: on ? undefined : false }))}
            />
            <Button kind="danger" onClick={() => onChange(items.length > 1 ? items.toSpliced(i, 1) : undefined)}>
              Remove
            </Button>
          </div>
        </fieldset>
      ))}
      {blank && (
        <div class="actions">
          <Button onClick={() => onChange([...items, blank])}>{addLabel}</Button>
        </div>
      )}
    </>
  );
}

function ParameterInput(props: { value: string; onChange(name: string): void }): JSX.Element {
  return <TextInput {...props} label="Parameter" list={PARAMETER_LIST} required />;
}

export function QueryPushdownForm({ service, step, change }: FormProps): JSX.Element {
  const sources = step?.sources.map((source) => source.step) ?? [];
  return (
    <>
      <p class="muted">
        {step && sources.length === 0
          ? "No step before this one reads a database, so there is nothing to push a condition into."
          : "A query's WHERE goes to the database, in place of ${PARAMETER} in the step's own query."}
      </p>
      <PushdownList<QueryPushdown>
        items={service.queryPushdown}
        blank={sources.length > 0 ? { step: sources[0], parameter: "FILTER" } : undefined}
        addLabel="Add query pushdown"
        onChange={(queryPushdown) => change({ queryPushdown })}
      >
        {(item, edit) => (
          <>
            <div class="file-row">
              <Choice label="Source step" value={item.step} choices={sources} onChange={(step) => edit({ step })} />
              <ParameterInput value={item.parameter} onChange={(parameter) => edit({ parameter })} />
            </div>
            <Mapping pushdown={item} step={step} onChange={(fields) => edit({ fields })} />
          </>
        )}
      </PushdownList>
    </>
  );
}

function Mapping(
  { pushdown, step, onChange }: {
    pushdown: QueryPushdown;
    step?: StepJson;
    onChange(fields: QueryPushdown["fields"]): void;
  },
): JSX.Element {
  const traced = step?.sources.find((source) => source.step === pushdown.step)?.mapping ?? [];
  const automatic = Object.fromEntries(traced.map(({ column, source }) => [column, source]));
  const mapping = new Map(Object.entries(pushdown.fields ?? automatic));
  const columns = new Set([...step?.columns.map(({ name }) => name) ?? [], ...mapping.keys()]);
  function map(column: string, source: string): void {
    onChange(Object.fromEntries([...new Map(mapping).set(column, source)].filter(([, name]) => name !== "")));
  }
  return (
    <>
      <Check
        label="Map automatically: every column that comes from the source unchanged"
        checked={!pushdown.fields}
        onChange={(on) => onChange(on ? undefined : automatic)}
      />
      <table class="mapping">
        <thead>
          <tr>
            <th>Service column</th>
            <th>At the source</th>
          </tr>
        </thead>
        <tbody>
          {[...columns].map((column) => (
            <tr key={column}>
              <td>{column}</td>
              <td>
                <input
                  aria-label={`${column} at the source`}
                  value={mapping.get(column) ?? ""}
                  placeholder="not pushed"
                  disabled={!pushdown.fields}
                  onInput={(event) => map(column, event.currentTarget.value)}
                />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}

export function ParameterPushdownForm({ service, step, change }: FormProps): JSX.Element {
  const columns = step?.columns.map(({ name }) => name) ?? [];
  return (
    <>
      <p class="muted">A query's WHERE column = value sets a parameter, which the steps use as {"${PARAMETER}"}.</p>
      <PushdownList<NonNullable<Service["parameterPushdown"]>[number]>
        items={service.parameterPushdown}
        blank={columns.length > 0 ? { field: columns[0], parameter: "" } : undefined}
        addLabel="Add parameter pushdown"
        onChange={(parameterPushdown) => change({ parameterPushdown })}
      >
        {(item, edit) => (
          <div class="file-row">
            <Choice label="Column" value={item.field} choices={columns} onChange={(field) => edit({ field })} />
            <ParameterInput value={item.parameter} onChange={(parameter) => edit({ parameter })} />
            <TextInput
              label="Format"
              placeholder="%s"
              value={item.format}
              onChange={(format) => edit({ format: format || undefined })}
            />
          </div>
        )}
      </PushdownList>
    </>
  );
}
