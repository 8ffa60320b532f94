import type { JSX } from "preact";
import { TYPE_NAMES } from "../../wire/values.ts";
import { type FieldDraft, takesFormat } from "./draft.ts";

interface Props {
  fields: readonly FieldDraft[];
  onChange(index: number, change: Partial<FieldDraft>): void;
}

export function FieldTable({ fields, onChange }: Props): JSX.Element {
  return (
    <div class="new-stream-fields">
      <table>
        <thead>
          <tr>
            {["Keep", "Name", "Type", "Read from", "Seen in the sample"].map((title) => <th key={title}>{title}</th>)}
          </tr>
        </thead>
        <tbody>
          {fields.map((field, i) => <Row key={i} field={field} number={i + 1} change={(it) => onChange(i, it)} />)}
        </tbody>
      </table>
      <datalist id="time-formats">
        {["epoch-seconds", "epoch-milliseconds", "epoch-microseconds", "dd.MM.yyyy HH:mm:ss"].map((format) => (
          <option key={format} value={format} />
        ))}
      </datalist>
    </div>
  );
}

function Row(
  { field, number, change }: { field: FieldDraft; number: number; change(change: Partial<FieldDraft>): void },
): JSX.Element {
  const { used, type, path, level, examples } = field;
  const input = (key: "name" | "path" | "format", label: string, more = {}): JSX.Element => (
    <input
      aria-label={`${label} of field ${number}`}
      value={field[key] ?? ""}
      disabled={!used}
      spellcheck={false}
      autocapitalize="off"
      onInput={(event) => change({ [key]: event.currentTarget.value })}
      {...more}
    />
  );
  return (
    <tr>
      <td>
        <input
          type="checkbox"
          aria-label={`Keep field ${number}`}
          checked={used}
          onChange={() => change({ used: !used })}
        />
      </td>
      <td>{input("name", "Name", { required: true })}</td>
      <td>
        <div class="new-stream-type">
          <select
            aria-label={`Type of field ${number}`}
            value={type}
            disabled={!used}
            onChange={(event) => change({ type: event.currentTarget.value as typeof type })}
          >
            {TYPE_NAMES.map((name) => <option key={name}>{name}</option>)}
          </select>
          {takesFormat(type) && input("format", "Format", { placeholder: "ISO 8601", list: "time-formats" })}
        </div>
      </td>
      <td>
        {path !== undefined
          ? input("path", "Path", { placeholder: "a.b[0]" })
          : <span class="muted">{level ? `Level ${level} of the topic` : "The whole message"}</span>}
      </td>
      <td>
        <div class="new-stream-examples">{examples.map((text, i) => <code key={i}>{text}</code>)}</div>
      </td>
    </tr>
  );
}
