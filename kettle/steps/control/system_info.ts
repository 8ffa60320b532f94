import { orderedRecord } from "../../../engine/raw_options.ts";
import type { TypeName } from "../../../wire/values.ts";
import { appended } from "../../fields.ts";
import { column } from "../../sql.ts";
import type { KettleStep } from "../../step.ts";

/** What `system-info` is asked for, and how the field is worked out from that. */
type Fact = readonly [fact: string, type: TypeName, from?: (value: string) => string];

const PERIODS = {
  day: ["yesterday", "today", "tomorrow"],
  month: ["last month", "this month", "next month"],
  quarter: ["prev quarter", "this quarter", "next quarter"],
  year: ["prev year", "this year", "next year"],
  week: ["last week", "this week", "next week"],
};

function startOf(unit: string, offset: number, now: string): string {
  const moved = (sql: string, count: number, unit: string): string =>
    count === 0 ? sql : `${sql} ${count < 0 ? "-" : "+"} INTERVAL '${Math.abs(count)} ${unit}'`;
  if (unit === "quarter") return moved(`date_trunc('quarter', ${now})`, 3 * offset, "month");
  if (unit !== "week") return moved(`date_trunc('${unit}', ${now})`, offset, unit);
  // An American week begins on Sunday.
  return moved(`date_trunc('week', ${now} + INTERVAL '1 day')`, 7 * offset - 1, "day");
}

const BOUNDS = Object.entries(PERIODS).flatMap(([unit, names]) =>
  names.flatMap((name, i): [string, Fact][] => {
    const suffix = unit === "week" ? " us" : "",
      end = (now: string): string => `${startOf(unit, i, now)} - INTERVAL '0.001 second'`;
    return [
      [`${name} start${suffix}`, ["run-start", "timestamp", (now) => startOf(unit, i - 1, now)]],
      [`${name} end${suffix}`, ["run-start", "timestamp", end]],
    ];
  })
);

const NO_ARGUMENT: Fact = ["run-id", "string", () => "CAST(NULL AS string)"];

const FACTS: Readonly<Record<string, Fact>> = {
  "system date (variable)": ["now", "timestamp"],
  "system date (fixed)": ["run-start", "timestamp"],
  "transformation name": ["transformation-name", "string"],
  "pipeline name": ["transformation-name", "string"],
  "transformation file name": ["transformation-file", "string"],
  "pipeline file name": ["transformation-file", "string"],
  "Hostname": ["host-name", "string"],
  "Hostname real": ["host-name", "string"],
  "Current PID": ["process-id", "integer"],
  "copy of step": ["process-id", "integer", () => "0"],
  "copy of transform": ["process-id", "integer", () => "0"],
  ...Object.fromEntries(BOUNDS),
  ...Object.fromEntries(Array.from({ length: 10 }, (_, i) => [`command line argument ${i + 1}`, NO_ARGUMENT])),
};

export const systemInfo: KettleStep = {
  ids: ["SystemInfo"],
  title: "Get system info",
  becomes: ["system-info", "calculate"],
  notes: [
    "Command line arguments are NULL, since a run has none.",
    "Facts about Kettle, Java, the network and the previous result are refused, and so are weeks other than the US ones.",
  ],
  input: "optional",
  lower(step) {
    const input = step.sources.length > 0 ? step.input() : undefined, before = input?.fields ?? [];
    const listed = step.xml.all("fields/field"), facts = listed.map((xml) => xml.child("type").choice(FACTS));
    const all = appended(before, listed.map((xml, i) => ({ name: xml.required("name"), type: facts[i][1] })));
    const fields = all.slice(before.length), asked = orderedRecord(fields.map(({ name }, i) => [name, facts[i][0]]));
    return step.calculate(
      step.add("system-info", input, { fields: asked }, all),
      facts.flatMap(([, , from], i) => from ? [[fields[i], from(column(fields[i]))] as const] : []),
    );
  },
};
