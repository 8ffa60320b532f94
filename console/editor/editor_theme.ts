import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const tint = (color: string, percent: number): string => `color-mix(in srgb, var(${color}) ${percent}%, transparent)`;

const chrome = EditorView.theme({
  "&": { flex: "1", minWidth: "0", color: "var(--text)", backgroundColor: "var(--surface)", fontSize: "13px" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { flex: "1", fontFamily: "var(--mono)", lineHeight: "1.55" },
  ".cm-content": { padding: "8px 0" },
  ".cm-cursor, .cm-dropCursor": { borderLeftColor: "var(--text)" },
  ".cm-gutters": { color: "var(--muted)", backgroundColor: "var(--surface)", border: "none" },
  ".cm-activeLine, .cm-activeLineGutter": { backgroundColor: "transparent" },
  "&.cm-focused .cm-activeLine": { backgroundColor: tint("--text", 4) },
  ".cm-selectionBackground, &.cm-focused > .cm-scroller > .cm-selectionLayer .cm-selectionBackground": {
    background: tint("--accent", 25),
  },
  ".cm-selectionMatch, &.cm-focused .cm-matchingBracket": { backgroundColor: tint("--accent", 15) },
  ".cm-lintRange.cm-lintRange-error": {
    // CodeMirror's own underline is a data: image, which the page's policy refuses.
    backgroundImage: "none",
    backgroundColor: tint("--bad", 12),
    textDecoration: "underline wavy var(--bad)",
    textUnderlineOffset: "3px",
  },
  ".cm-lintPoint:after, .cm-diagnostic-error": { borderBottomColor: "var(--bad)", borderLeftColor: "var(--bad)" },
  ".cm-tooltip, .cm-panels, .cm-textfield, .cm-button, .cm-foldPlaceholder": {
    color: "var(--text)",
    background: "var(--surface-2)",
    border: "1px solid var(--border)",
    borderRadius: "var(--radius)",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { fontFamily: "var(--mono)" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "3px 8px" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { color: "var(--text)", background: tint("--accent", 25) },
  ".cm-completionDetail": { color: "var(--muted)", fontStyle: "normal" },
  ".cm-completionIcon": { display: "none" },
});

const colors = HighlightStyle.define([
  { tag: [tags.keyword, tags.definition(tags.propertyName)], color: "var(--accent)" },
  { tag: tags.string, color: "var(--ok)" },
  { tag: tags.special(tags.string), color: "var(--text)" },
  { tag: [tags.number, tags.bool, tags.null, tags.typeName], color: "var(--warn)" },
  { tag: [tags.comment, tags.meta], color: "var(--muted)", fontStyle: "italic" },
]);

/** Made of the page's variables, so that it follows light and dark by itself. */
export const editorTheme: Extension = [chrome, syntaxHighlighting(colors)];
