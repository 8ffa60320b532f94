import { constantColumn } from "../engine/column.ts";
import type { Log } from "../engine/log.ts";
import type { Field } from "../engine/types.ts";
import { csvHeader, csvRows } from "../engine/values/csv_rows.ts";
import { columnsJson } from "../engine/values/json_rows.ts";
import type { WindowFrame } from "../wire/live.ts";
import type { Format } from "./arguments.ts";
import { batchFromJson, type Following } from "./sql_source.ts";
import { Table } from "./table.ts";
import { print, printLines } from "./terminal.ts";

/** CSV has no place for a heading, so each row says which window it is from. Bounds are written as they came. */
const WINDOW_FIELDS = ["window_start", "window_end", "window_complete"].map((name): Field => ({
  name,
  type: "string",
}));

/** Prints each window as it comes. */
export async function writeWindows(format: Format, { fields, frames }: Following, log: Log): Promise<void> {
  if (format === "csv") await print(csvHeader([...WINDOW_FIELDS, ...fields]));
  for await (const frame of frames) {
    if (frame.type === "gap") log("warn", `Missed the windows from ${frame.start} to ${frame.end}`);
    else await writeWindow(format, fields, frame);
  }
}

function writeWindow(format: Format, fields: readonly Field[], frame: WindowFrame): Promise<void> {
  const { start, end, complete, open, rows } = frame;
  if (format === "json") {
    return print(`${JSON.stringify({ start, end, complete, open, columns: columnsJson(fields), rows })}\n`);
  }
  const batch = batchFromJson(fields, rows);
  if (format === "table") {
    const heading = `Window ${start} to ${end}${open ? " (so far)" : complete ? "" : " (incomplete)"}`;
    return printLines([heading, ...new Table(fields).lines([batch]), ""]);
  }
  const bounds = [start, end, complete && !open].map((value) =>
    typeof value === "number"
      ? constantColumn("integer", value, batch.length)
      : constantColumn("string", String(value), batch.length)
  );
  return print(csvRows({ length: batch.length, columns: [...bounds, ...batch.columns] }));
}
