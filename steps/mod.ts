import type { StepType } from "../engine/step.ts";
import { groupBy } from "./aggregate/group_by.ts";
import { sort } from "./aggregate/sort.ts";
import { log } from "./output/log.ts";
import { parseJson } from "./parse/parse_json.ts";
import { dataGrid } from "./source/data_grid.ts";
import { generateRows } from "./source/generate_rows.ts";
import { streamInput } from "./source/stream_input.ts";
import { calculate } from "./transform/calculate.ts";
import { filter } from "./transform/filter.ts";
import { select } from "./transform/select.ts";

export { needsParent } from "./source/stream_input.ts";

export const STEP_TYPES: readonly StepType[] = [
  dataGrid,
  generateRows,
  streamInput,
  parseJson,
  filter,
  calculate,
  select,
  groupBy,
  sort,
  log,
];
