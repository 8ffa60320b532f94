import type { KettleStep } from "../../step.ts";
import { addXml } from "./add_xml.ts";
import { csvInput } from "./csv_input.ts";
import { getXmlData, loadFileInput, propertyInput } from "./documents.ts";
import { excelInput } from "./excel_input.ts";
import { fileExists, getFileNames } from "./file_names.ts";
import { httpClient, httpPost, restClient } from "./http.ts";
import { jsonInput } from "./json_input.ts";
import { jsonOutput } from "./json_output.ts";
import { textFileInput } from "./text_file_input.ts";
import { textFileOutput } from "./text_file_output.ts";

export const FILE_STEPS: readonly KettleStep[] = [
  csvInput,
  textFileInput,
  textFileOutput,
  excelInput,
  jsonInput,
  jsonOutput,
  getXmlData,
  addXml,
  propertyInput,
  loadFileInput,
  getFileNames,
  fileExists,
  restClient,
  httpClient,
  httpPost,
];
