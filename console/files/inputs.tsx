import type { ComponentChildren, ComponentProps, JSX } from "preact";
import { Field } from "../ui/mod.ts";
import type { Written } from "./service_edits.ts";

interface InputProps<Value> {
  label: string;
  hint?: ComponentChildren;
  value: Written | undefined;
  onChange(value: Value): void;
}

export function TextInput(
  { label, hint, value, onChange, ...rest }:
    & InputProps<string>
    & { placeholder?: string; required?: boolean; list?: string },
): JSX.Element {
  return (
    <Field label={label} hint={hint}>
      <input
        {...rest as ComponentProps<"input">}
        value={value ?? ""}
        autocomplete="off"
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    </Field>
  );
}

/** A count or a duration. Left empty, the option is not written. */
export function AmountInput(props: InputProps<Written | undefined> & { placeholder: string }): JSX.Element {
  const read = (text: string): Written | undefined => /^[1-9]\d{0,14}$/.test(text) ? Number(text) : text || undefined;
  return <TextInput {...props} onChange={(text) => props.onChange(read(text.trim()))} />;
}

/** `none` names the empty choice, if there is one. */
export function Choice(
  { label, hint, value = "", onChange, choices, none }: InputProps<string> & { choices: string[]; none?: string },
): JSX.Element {
  const all = new Set([...none ? [""] : [], ...choices, String(value)]);
  return (
    <Field label={label} hint={hint}>
      <select value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {[...all].map((choice) => <option key={choice} value={choice}>{choice || none}</option>)}
      </select>
    </Field>
  );
}

export function Check(
  { label, checked, onChange }: { label: string; checked: boolean; onChange(checked: boolean): void },
): JSX.Element {
  return (
    <label class="file-check">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.currentTarget.checked)} />
      {label}
    </label>
  );
}
