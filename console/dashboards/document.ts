import { Document, isMap, isSeq, parseDocument, type YAMLMap, type YAMLSeq } from "yaml";
import type { PanelType } from "../../wire/dashboards.ts";
import type { WindowJson } from "../../wire/live.ts";

/** A panel as its file has it. */
export interface WrittenPanel {
  title?: string;
  type?: PanelType;
  sql?: string;
  window?: WindowJson;
  refresh?: string | number;
  points?: number;
  width?: number;
  height?: number;
  unit?: string;
  decimals?: number;
  min?: number;
  max?: number;
}

const STYLE = { lineWidth: 0 };

export function blankDashboard(name: string, title: string): string {
  return new Document({ dashboard: name, title, panels: [] }).toString(STYLE);
}

/** A copy is shared with nobody until its owner says so. */
export function copyOf(text: string, name: string, title: string): string {
  return edited(text, (document) => {
    document.set("dashboard", name);
    document.set("title", title);
    document.delete("access");
  });
}

export function panelAt(text: string, index: number): WrittenPanel {
  return parseDocument(text, { merge: true }).toJS().panels[index];
}

/** Sets the options that differ and removes those that are undefined. Without an index, it adds a panel. */
export function withPanel(text: string, panel: WrittenPanel, index?: number): string {
  const before: WrittenPanel = index === undefined ? {} : panelAt(text, index);
  return edited(text, (document) => {
    const panels = panelsOf(document), at = index ?? panels.items.length;
    if (!isMap(panels.items[at])) panels.items[at] = document.createNode(before);
    const node = panels.items[at] as YAMLMap;
    for (const [key, value] of Object.entries(panel)) {
      if (JSON.stringify(value) === JSON.stringify(before[key as keyof WrittenPanel])) continue;
      if (value === undefined) node.delete(key);
      else node.set(key, typeof value === "object" ? document.createNode(value, { flow: true }) : value);
    }
  });
}

export function withoutPanel(text: string, index: number): string {
  return edited(text, (document) => panelsOf(document).delete(index));
}

export function withPanelMoved(text: string, from: number, to: number): string {
  return edited(text, (document) => {
    const { items } = panelsOf(document);
    items.splice(to, 0, ...items.splice(from, 1));
  });
}

function panelsOf(document: Document): YAMLSeq {
  const panels = document.get("panels");
  if (!isSeq(panels)) throw new Error('This dashboard has no list of "panels"; mend its YAML first');
  if (panels.items.length === 0) panels.flow = false;
  return panels;
}

/** Comments and untouched options stay as they were. */
function edited(text: string, edit: (document: Document) => unknown): string {
  const document = parseDocument(text);
  if (document.errors.length > 0) throw new Error("This dashboard's YAML has a fault; mend that first");
  edit(document);
  return document.toString(STYLE);
}
