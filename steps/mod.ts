import type { StepType } from "../engine/step.ts";
import { distinct } from "./aggregate/distinct.ts";
import { groupBy } from "./aggregate/group_by.ts";
import { runs } from "./aggregate/runs.ts";
import { sort } from "./aggregate/sort.ts";
import { join } from "./combine/join.ts";
import { lookup } from "./combine/lookup.ts";
import { mergeJoin } from "./combine/merge_join.ts";
import { mergeSorted } from "./combine/merge_sorted.ts";
import { sql } from "./combine/sql.ts";
import { union } from "./combine/union.ts";
import { databaseJoin } from "./database/database_join.ts";
import { databaseLookup } from "./database/database_lookup.ts";
import { executeSql } from "./database/execute_sql.ts";
import { mongodbInput } from "./database/mongodb_input.ts";
import { tableInput } from "./database/table_input.ts";
import { tableOutput } from "./database/table_output.ts";
import { tableUpdate } from "./database/table_update.ts";
import { jobExecutor, transformationExecutor } from "./executors/executor.ts";
import { rowsToResult } from "./executors/rows_to_result.ts";
import { csvInput } from "./files/csv_input.ts";
import { csvOutput } from "./files/csv_output.ts";
import { excelInput } from "./files/excel_input.ts";
import { jsonInput } from "./files/json_input.ts";
import { jsonOutput } from "./files/json_output.ts";
import { listFiles } from "./files/list_files.ts";
import { fileInfo } from "./files/file_info.ts";
import { sheetInput } from "./files/sheet_input.ts";
import { textOutput } from "./files/text_output.ts";
import { parseProperties } from "./documents/parse_properties.ts";
import { queryJson } from "./documents/query_json.ts";
import { queryXml } from "./documents/query_xml.ts";
import { fillDown } from "./transform/fill_down.ts";
import { textInput } from "./files/text_input.ts";
import { restClient } from "./http/rest_client.ts";
import { abort } from "./flow/abort.ts";
import { changed } from "./flow/changed.ts";
import { delay } from "./flow/delay.ts";
import { pass } from "./flow/pass.ts";
import { wait } from "./flow/wait.ts";
import { log } from "./output/log.ts";
import { parseCsv } from "./parse/parse_csv.ts";
import { parseJson } from "./parse/parse_json.ts";
import { pivot } from "./reshape/pivot.ts";
import { repeatRows } from "./reshape/repeat_rows.ts";
import { splitToRows } from "./reshape/split_to_rows.ts";
import { unpivot } from "./reshape/unpivot.ts";
import { script } from "./script/script.ts";
import { dataGrid } from "./source/data_grid.ts";
import { generateRows } from "./source/generate_rows.ts";
import { serviceInput } from "./source/service_input.ts";
import { rowsFromResult, streamInput } from "./source/stream_input.ts";
import { calculate } from "./transform/calculate.ts";
import { filter } from "./transform/filter.ts";
import { select } from "./transform/select.ts";
import { sequence } from "./transform/sequence.ts";
import { switchStep } from "./transform/switch.ts";
import { systemInfo } from "./source/system_info.ts";
import { getVariables } from "./variables/get_variables.ts";
import { setVariables } from "./variables/set_variables.ts";

export { DATABASE_CONNECTION_TYPES as CONNECTION_TYPES } from "./database/connections.ts";
export { needsParent } from "./source/stream_input.ts";

export const STEP_TYPES: readonly StepType[] = [
  dataGrid,
  generateRows,
  systemInfo,
  streamInput,
  serviceInput,
  csvInput,
  jsonInput,
  excelInput,
  textInput,
  sheetInput,
  listFiles,
  fileInfo,
  restClient,
  parseJson,
  parseCsv,
  parseProperties,
  queryJson,
  queryXml,
  filter,
  calculate,
  script,
  select,
  switchStep,
  pass,
  sequence,
  runs,
  groupBy,
  sort,
  distinct,
  join,
  mergeJoin,
  lookup,
  union,
  mergeSorted,
  sql,
  splitToRows,
  repeatRows,
  pivot,
  unpivot,
  fillDown,
  log,
  changed,
  wait,
  delay,
  abort,
  transformationExecutor,
  jobExecutor,
  rowsFromResult,
  rowsToResult,
  getVariables,
  setVariables,
  csvOutput,
  jsonOutput,
  textOutput,
  tableInput,
  tableOutput,
  tableUpdate,
  executeSql,
  databaseLookup,
  databaseJoin,
  mongodbInput,
];
