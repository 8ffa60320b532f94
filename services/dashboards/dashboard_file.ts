import * as z from "zod";
import type { Locate, OptionPath } from "../../engine/definition.ts";
import { duration } from "../../engine/duration.ts";
import { SamovarError } from "../../engine/errors.ts";
import { checkOptions, namedValues } from "../../engine/options.ts";
import { DefinitionProblems } from "../../engine/problems.ts";
import { isRecord } from "../../engine/raw_options.ts";
import { windowJson, windowSpec } from "../../streaming/windows/spec.ts";
import { type DashboardJson, DEFAULT_POINTS, GRID_COLUMNS, MAX_POINTS, PANEL_TYPES } from "../../wire/dashboards.ts";
import type { WindowJson } from "../../wire/live.ts";
import { bindVariables, type BoundSql } from "./dashboard_sql.ts";

const MAX_PANELS = 48;
const MAX_VARIABLES = 20;
const MIN_REFRESH_MS = 1000;
const MAX_REFRESH_MS = 7 * 86_400_000;

const variable = z.strictObject({
  label: z.string().optional().describe("Shown beside its control. By default, its name."),
  default: z.string().optional().describe("Its value on opening. By default, its first option."),
  options: z.array(z.string()).min(1).max(1000).optional().describe("The values to choose from."),
  sql: z.string().optional().describe("A query whose first column gives the values to choose from."),
});

const panel = z.strictObject({
  title: z.string().default(""),
  type: z.enum(PANEL_TYPES).default("timeseries"),
  sql: z.string().min(1).describe("The query. Each ${NAME} in it is bound to that variable's value."),
  window: windowJson.optional().describe("Follows a streaming service, window by window."),
  refresh: duration.optional().describe("Runs the query again this often, such as 30s."),
  points: z.int().min(2).max(MAX_POINTS).default(DEFAULT_POINTS).describe("How many results a time series keeps."),
  width: z.int().min(1).max(GRID_COLUMNS).default(6).describe(`In columns, of ${GRID_COLUMNS}.`),
  height: z.int().min(1).max(8).default(2).describe("In rows of the grid."),
  unit: z.string().max(20).optional().describe("Shown after each number."),
  decimals: z.int().min(0).max(10).optional().describe("How many digits follow the point."),
  min: z.number().optional().describe("Where the scale begins."),
  max: z.number().optional().describe("Where the scale ends."),
});

export const dashboardFile = z.strictObject({
  dashboard: z.string().regex(
    /^[\p{L}\p{N}_][\p{L}\p{N}_ -]{0,99}$/u,
    "must be up to 100 letters, digits, _, - or spaces",
  ),
  title: z.string().optional().describe("By default, its name."),
  description: z.string().optional(),
  access: z.array(z.string().min(1)).default([]).describe("The roles that see it, besides admin."),
  variables: namedValues(variable).nullish(),
  panels: z.array(panel).max(MAX_PANELS),
});

export interface Dashboard {
  readonly kind: "dashboard";
  readonly file: string;
  readonly text: string;
  readonly access: readonly string[];
  readonly shown: Omit<DashboardJson, "own" | "file">;
  readonly locate: Locate;
}

/** Other tools have a key "dashboard" too, but not with a name for its value. */
export function isDashboard(top: Record<string, unknown>): boolean {
  return Object.hasOwn(top, "dashboard") && !isRecord(top.dashboard);
}

/** @throws DefinitionProblems */
export function dashboardOf(file: string, text: string, top: Record<string, unknown>, locate: Locate): Dashboard {
  const checked = checkOptions(dashboardFile, top, locate), declared = [...checked.variables ?? []];
  const problems: SamovarError[] = [], reads = new Set<string>();
  const complain = (path: OptionPath, message: string): void =>
    void problems.push(new SamovarError("invalid_definition", message, { place: locate(path) }));

  /** A fault within a query is placed at its own character. */
  function attempt<Result>(path: OptionPath, work: () => Result, sql = ""): Result | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof SamovarError)) throw error;
      const { code, message, place } = error;
      const offset = place && sql.split("\n").slice(0, place.line - 1).reduce((n, line) => n + line.length + 1, 0) +
          place.column - 1;
      problems.push(new SamovarError(code, message, { place: locate(path, { offset }) }));
    }
  }

  function bind(path: OptionPath, sql: string, names: readonly string[]): BoundSql | undefined {
    const bound = attempt([...path, "sql"], () => bindVariables(sql, names), sql);
    for (const name of bound?.reads ?? []) reads.add(name);
    return bound;
  }

  if (declared.length > MAX_VARIABLES) complain(["variables"], `A dashboard has at most ${MAX_VARIABLES} variables`);
  const variables = declared.map(([name, { label = name, ...rest }]) => {
    const path = ["variables", name];
    if (rest.options && rest.sql) complain(path, 'A variable takes "options" or "sql", not both');
    if (rest.sql) bind(path, rest.sql, []);
    return { name, label, ...rest };
  });
  const panels = checked.panels.map(({ sql, window, refresh, ...rest }, i) => {
    const path = ["panels", i], bound = bind(path, sql, variables.map(({ name }) => name));
    if (window) attempt([...path, "window"], () => windowSpec(window, { eventTime: true }));
    if (window && refresh !== undefined) {
      complain([...path, "refresh"], 'A panel takes "window" or "refresh", not both');
    } else if (refresh !== undefined && (refresh < MIN_REFRESH_MS || refresh > MAX_REFRESH_MS)) {
      complain([...path, "refresh"], '"refresh" must be from 1s to 7d');
    }
    if ((rest.min ?? -Infinity) >= (rest.max ?? Infinity)) complain([...path, "max"], '"max" must be above "min"');
    const query = { sql: bound?.sql ?? sql, variables: bound?.variables ?? [] };
    return { ...rest, ...query, window: window as WindowJson | undefined, refreshMs: refresh };
  });
  if (problems.length > 0) throw new DefinitionProblems(problems);
  const { dashboard: name, title = name, description, access } = checked;
  const shown = { name, title, description, variables, panels, reads: [...reads] };
  return { kind: "dashboard", file, text, access, shown, locate };
}
