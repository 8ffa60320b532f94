import type { CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { yaml, yamlLanguage } from "@codemirror/lang-yaml";
import { EditorView } from "@codemirror/view";
import type { JSX } from "preact";
import { request } from "../api.ts";
import { CodeEditor, type CodeEditorProps } from "./code_editor.tsx";
import { type Schema, suggestionsAt } from "./yaml_completion.ts";

let schema: Schema | undefined;

async function complete({ state, pos, explicit }: CompletionContext): Promise<CompletionResult | null> {
  const line = state.doc.lineAt(pos), [word] = /[\w-]*$/.exec(line.text.slice(0, pos - line.from))!;
  if (!word && !explicit) return null;
  schema ??= await request<Schema>("GET", "/api/schema.json");
  const from = pos - word.length, after = state.sliceDoc(pos).replace(/^[\w-]*/, "");
  const options = suggestionsAt(schema, state.sliceDoc(0, from), after).map(({ label, info, isKey }) => ({
    label,
    info,
    type: isKey ? "property" : "enum",
    apply: isKey && !after.startsWith(":") ? `${label}: ` : label,
  }));
  return { from, options, validFor: /^[\w-]*$/ };
}

const extensions = [yaml(), EditorView.lineWrapping, yamlLanguage.data.of({ autocomplete: complete })];

/** An editor for a project's files, which completes keys and choices from the project's schema. */
export function YamlEditor(props: Pick<CodeEditorProps, "value" | "onChange" | "problems">): JSX.Element {
  return <CodeEditor {...props} extensions={extensions} label="YAML" />;
}
