import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { Annotation, Compartment, type Extension, type Text, type Transaction } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { basicSetup } from "codemirror";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { editorTheme } from "./editor_theme.ts";
import "./code_editor.css";

/** Lines and columns count from 1. */
export interface Problem {
  line?: number;
  column?: number;
  message: string;
}

export interface CodeEditorProps {
  value: string;
  onChange(value: string): void;
  /** Keep it the same between renders, since a new one reconfigures the editor. */
  extensions?: Extension;
  problems?: readonly Problem[];
  label: string;
}

const configurable = new Compartment();
/** Marks a change that came from `value`, which `onChange` need not hear of. */
const given = Annotation.define<true>();

/** Left to itself, Chromium keeps the look of replaced text in a `style` attribute, which the page's policy refuses. */
const replacingSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data: text }, view): boolean {
    const { state } = view, { from, to, empty } = state.selection.main;
    if (inputType !== "insertText" || !text || empty || state.readOnly) return false;
    const insert = (): Transaction =>
      state.update(state.replaceSelection(text), { userEvent: "input.type", scrollIntoView: true });
    const isHandled = state.facet(EditorView.inputHandler).some((handle) => handle(view, from, to, text, insert));
    if (!isHandled) view.dispatch(insert());
    return true;
  },
});

function diagnosticOf(doc: Text, { line = 1, column = 1, message }: Problem): Diagnostic {
  const row = doc.line(Math.max(1, Math.min(line, doc.lines)));
  const from = Math.min(row.from + Math.max(0, column - 1), row.to);
  const [token] = /^(?:"[^"]*"|'[^']*'|[\p{L}\p{N}_$-]+|.?)/u.exec(row.text.slice(from - row.from))!;
  return { from, to: from + token.length, severity: "error", message };
}

export function CodeEditor({ value, onChange, extensions, problems = [], label }: CodeEditorProps): JSX.Element {
  const host = useRef<HTMLDivElement>(null), editor = useRef<EditorView | null>(null), notify = useRef(onChange);
  notify.current = onChange;

  useLayoutEffect(() => {
    // In a shadow root CodeMirror adopts style sheets. Elsewhere it adds a <style>, which the page's policy refuses.
    const root = host.current!.attachShadow({ mode: "open" });
    const onUpdate = EditorView.updateListener.of(({ docChanged, transactions, state }) => {
      if (docChanged && !transactions.some((each) => each.annotation(given))) notify.current(state.doc.toString());
    });
    const view = editor.current = new EditorView({
      doc: value,
      parent: root,
      root,
      extensions: [configurable.of([]), basicSetup, editorTheme, replacingSelection, onUpdate],
    });
    return () => view.destroy();
  }, []);

  useLayoutEffect(() => {
    const named = EditorView.contentAttributes.of({ "aria-label": label });
    editor.current!.dispatch({ effects: configurable.reconfigure([named, extensions ?? []]) });
  }, [extensions, label]);

  useLayoutEffect(() => {
    const view = editor.current!, insert = view.state.toText(value);
    if (insert.eq(view.state.doc)) return;
    view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert }, annotations: given.of(true) });
  }, [value]);

  useLayoutEffect(() => {
    const view = editor.current!;
    view.dispatch(setDiagnostics(view.state, problems.map((problem) => diagnosticOf(view.state.doc, problem))));
  }, [JSON.stringify(problems)]);

  return <div class="code-editor" ref={host} />;
}
