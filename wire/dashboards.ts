import type { WindowJson } from "./live.ts";
import type { ErrorJson } from "./values.ts";

export const PANEL_TYPES = ["timeseries", "bars", "value", "gauge", "table"] as const;
export type PanelType = typeof PANEL_TYPES[number];

/** The grid is this many columns wide. */
export const GRID_COLUMNS = 12;
/** The most windows that a chart keeps. */
export const MAX_POINTS = 1000;
export const DEFAULT_POINTS = 300;

export interface PanelJson {
  title: string;
  type: PanelType;
  /** With `$1` and on where the file has variables. */
  sql: string;
  /** The variables that `$1` and on stand for. */
  variables: string[];
  window?: WindowJson;
  refreshMs?: number;
  points: number;
  width: number;
  height: number;
  unit?: string;
  decimals?: number;
  min?: number;
  max?: number;
}

export interface VariableJson {
  name: string;
  label: string;
  default?: string;
  options?: string[];
  /** Its first column gives the options. */
  sql?: string;
}

export interface DashboardSummary {
  name: string;
  title: string;
  description?: string;
  /** It is the caller's own, and not a file of the project. */
  own: boolean;
}

export interface DashboardJson extends DashboardSummary {
  variables: VariableJson[];
  panels: PanelJson[];
  /** The tables that its queries name, with the schema for any that is not a service. */
  reads: string[];
  /** Within the project. Only `admin` is told. */
  file?: string;
}

export interface DashboardsResponse {
  dashboards: DashboardSummary[];
}

export interface DashboardSource {
  text: string;
  revision: string;
}

/** The body of `PUT /api/dashboards/NAME`. A null `revision` creates it. */
export interface SaveDashboardRequest {
  text: string;
  revision: string | null;
}

/** Either problems, or what the text would show. */
export interface DashboardCheck {
  problems: ErrorJson[];
  dashboard?: DashboardJson;
}
