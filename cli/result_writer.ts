import type { Batch } from "../engine/batch.ts";
import type { Field } from "../engine/types.ts";
import { csvHeader, csvRows } from "../engine/values/csv_rows.ts";
import { columnsJson, rowsJson } from "../engine/values/json_rows.ts";
import type { Format } from "./arguments.ts";
import { Table } from "./table.ts";
import { print, printLines } from "./terminal.ts";

/** Writes one result to stdout as its rows come. Nothing is written for one that fails before its first row. */
export interface ResultWriter {
  rows(batch: Batch): Promise<void>;
  /** The result is whole. */
  end(): Promise<void>;
  /** The result is not whole. JSON is left unclosed, so that no parser takes it for a result. */
  abandon(): Promise<void>;
}

export function resultWriter(format: Format, fields: readonly Field[]): ResultWriter {
  switch (format) {
    case "table":
      return tableWriter(fields);
    case "csv":
      return textWriter({ opening: csvHeader(fields), rows: csvRows, between: "", closing: "", broken: "" });
    case "json": {
      const opening = `{"columns":${JSON.stringify(columnsJson(fields))},"rows":[`;
      return textWriter({ opening, rows: rowsJson, between: ",", closing: "]}\n", broken: "\n" });
    }
  }
}

interface TextLayout {
  opening: string;
  rows(batch: Batch): string;
  between: string;
  closing: string;
  broken: string;
}

function textWriter({ opening, rows, between, closing, broken }: TextLayout): ResultWriter {
  let begun = false;
  return {
    async rows(batch): Promise<void> {
      if (batch.length === 0) return;
      const before = begun ? between : opening;
      begun = true;
      await print(before + rows(batch));
    },
    end: () => print(begun ? closing : opening + closing),
    abandon: () => print(begun ? broken : ""),
  };
}

/** A table holds back its first rows, this many or for this long, to learn how wide its columns are. */
const SAMPLE = { rows: 1000, ms: 250 };

function tableWriter(fields: readonly Field[]): ResultWriter {
  const table = new Table(fields);
  const held: Batch[] = [];
  let count = 0;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let written: Promise<void> | undefined;

  function flush(): Promise<void> {
    clearTimeout(timer);
    const lines = table.lines(held.splice(0));
    return written = Promise.resolve(written).then(() => printLines(lines));
  }

  return {
    async rows(batch): Promise<void> {
      if (batch.length === 0) return;
      held.push(batch);
      count += batch.length;
      if (written || count >= SAMPLE.rows) return await flush();
      // If this write fails, the next call reports it.
      timer ??= setTimeout(() => flush().catch(() => {}), SAMPLE.ms);
    },
    end: flush,
    abandon: () => count > 0 ? flush() : Promise.resolve(),
  };
}
