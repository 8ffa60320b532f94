import { countOf } from "../../connections.ts";
import type { Element } from "../../element.ts";
import type { KettleStep } from "../../step.ts";
import { lenient, plain } from "../../text.ts";

const MOST_LINES = 100_000;
const LEVELS = {
  nothing: null,
  error: "error",
  minimal: undefined,
  basic: undefined,
  detailed: "debug",
  debug: "debug",
  rowlevel: "debug",
} as const;

/** `undefined` is the default level, and `null` is none. */
export function levelOf(element: Element): string | null | undefined {
  const spelt = Object.entries(LEVELS).flatMap(([name, level]) => [[name, level], [`log_level_${name}`, level]]);
  return element.text()?.trim() ? element.choice(Object.fromEntries(spelt)) : undefined;
}

export const writeToLog: KettleStep = {
  ids: ["WriteToLog"],
  title: "Write to log",
  becomes: ["log"],
  notes: ["A row is one shortened line."],
  perRow: true,
  inert: ["displayHeader"],
  lower(step) {
    const { xml } = step, rows = step.input(), level = levelOf(xml.child("loglevel")), message = xml.text("logmessage");
    const limit = xml.flag("limitRows") ? xml.integer("limitRowsNumber") ?? 0 : MOST_LINES;
    if (level === null || limit <= 0) return rows;
    const fields = xml.all("fields/field/name").filter((name) => name.text())
      .map((name) => plain(step.field(rows, name).name));
    return step.add("log", rows, {
      message: message && lenient(message),
      fields: fields.length > 0 ? fields : undefined,
      level,
      limit: Math.min(limit, MOST_LINES),
    }, rows.fields);
  },
};

export const abort: KettleStep = {
  ids: ["Abort"],
  title: "Abort",
  becomes: ["abort"],
  notes: ["It always fails the run, also where Kettle would stop without an error."],
  inert: ["always_log_rows", "abort_with_error"],
  lower(step) {
    const { xml } = step, rows = step.input(), message = xml.text("message");
    const threshold = countOf(xml.child("row_threshold")) ?? 0;
    const after = typeof threshold === "string" || threshold > 0 ? threshold : undefined;
    return step.add("abort", rows, { message: message && lenient(message), after }, rows.fields);
  },
};
