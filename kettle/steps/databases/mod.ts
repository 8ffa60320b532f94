import type { KettleStep } from "../../step.ts";
import { postgresBulkLoader } from "./bulk_loader.ts";
import { execSql } from "./exec_sql.ts";
import { databaseLookup } from "./lookup.ts";
import { mongodbInput } from "./mongodb.ts";
import { callProcedure } from "./procedure.ts";
import { databaseJoin, tableInput } from "./queries.ts";
import { deleteRows, insertUpdate, tableOutput, update } from "./writers.ts";

export const DATABASE_STEPS: readonly KettleStep[] = [
  tableInput,
  tableOutput,
  insertUpdate,
  update,
  deleteRows,
  databaseLookup,
  databaseJoin,
  execSql,
  callProcedure,
  postgresBulkLoader,
  mongodbInput,
];
