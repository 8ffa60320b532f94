import { LRUCache } from "lru-cache";
import { takeRows } from "../../engine/batch.ts";
import { type Column, constantColumn } from "../../engine/column.ts";
import { isDataError, quoted, SamovarError } from "../../engine/errors.ts";
import type { DeclaredField } from "../../engine/field_declaration.ts";
import { stampOf } from "../../engine/file_stamp.ts";
import { otherRows } from "../../engine/sift.ts";
import type { FiniteStep, PrepareContext, StepIo } from "../../engine/step.ts";
import { requireDistinct } from "../fields.ts";
import { AmbiguousValue, type CellsReader, cellsReader } from "../parse/cell_columns.ts";
import { columnNamed } from "../parse/cell_options.ts";
import type { Conventions } from "../parse/spellings.ts";
import { ColumnSurvey, distinctNames } from "./survey.ts";
import { type DataRows, dataRows, type Layout, namesOf, type TableOptions, type TableSource } from "./table.ts";

/** What a reading of the whole table showed about one column. */
interface SurveyedColumn {
  readonly name: string;
  readonly survey: ColumnSurvey;
  readonly conventions: Conventions;
}

/** By file, its stamp and the options, since each set of parameter values compiles a step anew. */
const surveys = new LRUCache<string, readonly SurveyedColumn[]>({ max: 64 });

/** A source step that reads a table. Its fields are declared, or else inferred from all its rows. */
export async function tableStep(
  source: TableSource,
  options: TableOptions,
  context: PrepareContext,
): Promise<FiniteStep> {
  requireDistinct(context, namesOf(options.fields) ?? [], (i) => ["fields", options.fields![i].name]);
  const fields = options.fields ??
    await context.discover(async () => inferredFields(source, await surveyed(source, options)));
  return {
    fields: fields.map(({ name, type }) => ({ name, type })),
    run: (io) => new TableReading(source, options, fields, context.timeZone, io).run(),
  };
}

async function surveyed(
  source: TableSource,
  options: TableOptions,
  signal?: AbortSignal,
): Promise<readonly SurveyedColumn[]> {
  const key = JSON.stringify([source.file.path, stampOf(source.file.path), options]);
  const known = surveys.get(key);
  if (known) return known;
  let last!: DataRows, columns: ColumnSurvey[] | undefined;
  for await (last of dataRows(source, options, signal)) {
    const { cells, rows, layout } = last;
    columns ??= layout.names.map(() => new ColumnSurvey());
    columns.forEach((survey, column) => {
      for (const row of rows) {
        const cell = cells.cellAt(row, column);
        if (cells.badCells.size === 0 || !cells.badCells.has(cell)) survey.addCell(cells, cell, options.nulls);
      }
    });
  }
  const result = columns!.map((survey, column) => {
    const shown = survey.conventions(last.table.pointIsUsual);
    const conventions = { decimal: options.decimal ?? shown.decimal, dateOrder: options.dateOrder ?? shown.dateOrder };
    return { name: last.layout.names[column], survey, conventions };
  });
  surveys.set(key, result);
  return result;
}

function inferredFields(source: TableSource, columns: readonly SurveyedColumn[]): DeclaredField[] {
  const names = fieldNames(columns.map(({ name }) => name));
  const fields = columns.flatMap(({ name, survey, conventions }, column) =>
    name === "" && survey.isEmpty ? [] : [{ name: names[column], type: survey.type(conventions) }]
  );
  if (fields.length > 0) return fields;
  throw new SamovarError("invalid_value", `${source.place()}: it is empty, so its fields must be declared`);
}

function fieldNames(header: readonly string[]): string[] {
  return distinctNames(header.map((name, column) => name || `column_${column + 1}`));
}

/** One run of the step. */
class TableReading {
  #columns?: number[];
  #readers: CellsReader[];
  /** The readers know all that the table's values can tell. */
  #settled = false;

  constructor(
    readonly source: TableSource,
    readonly options: TableOptions,
    readonly fields: readonly DeclaredField[],
    readonly timeZone: string,
    readonly io: StepIo,
  ) {
    this.#readers = this.#readersWith(() => options);
  }

  async run(): Promise<void> {
    const { io, source, options } = this;
    for await (const block of dataRows(source, options, io.signal)) {
      const columns = this.#columns ??= this.#columnsIn(block.layout);
      let converted = this.#convert(block, columns);
      if (converted.ambiguity && !this.#settled) {
        const table = await surveyed(source, options, io.signal);
        this.#readers = this.#readersWith((i) => table[columns[i]]?.conventions ?? options);
        this.#settled = true;
        converted = this.#convert(block, columns);
      }
      if (converted.ambiguity) throw new SamovarError("invalid_value", converted.ambiguity);
      await this.#deliver(block, converted.columns, converted.faults);
    }
  }

  #readersWith(conventionsOf: (field: number) => Conventions): CellsReader[] {
    const { timeZone, options: { nulls } } = this;
    return this.fields.map((field, i) => cellsReader(field, conventionsOf(i), { timeZone, nulls }));
  }

  #columnsIn({ names, headerLine }: Layout): number[] {
    const header = this.options.fields ? names : fieldNames(names);
    try {
      return this.fields.map(({ name }) => columnNamed(header, name));
    } catch (error) {
      if (!isDataError(error)) throw error;
      throw new SamovarError(error.code, `${this.source.place(headerLine || undefined)}: ${error.message}`);
    }
  }

  /** `faults` go by position in the block's `rows`. */
  #convert(
    { cells, rows }: DataRows,
    at: readonly number[],
  ): { columns: Column[]; faults: Map<number, string>; ambiguity?: string } {
    const faults = new Map<number, string>(), picked = new Int32Array(rows.length);
    let ambiguity: string | undefined;
    const columns = this.fields.map(({ name, type }, i) => {
      if (!this.io.wants(i)) return constantColumn(type, null, rows.length);
      const reason = (row: number, why: string): string =>
        `${this.source.place(cells.lines[rows[row]])}, column ${quoted(name)}: ${why}`;
      const fault = (row: number, why: string): void => void (faults.has(row) || faults.set(row, reason(row, why)));
      for (let row = 0; row < rows.length; row++) picked[row] = cells.cellAt(rows[row], at[i]);
      if (cells.badCells.size > 0) {
        picked.forEach((cell, row) => {
          const why = cells.badCells.get(cell);
          if (why && !this.options.nulls.includes(cells.value(cell))) fault(row, why);
        });
      }
      return this.#readers[i](cells, picked, (row, error) => {
        if (error instanceof AmbiguousValue) ambiguity ??= reason(row, error.message);
        else fault(row, error.message);
      });
    });
    return { columns, faults, ambiguity };
  }

  async #deliver({ cells, rows, misshapen }: DataRows, columns: Column[], faults: Map<number, string>): Promise<void> {
    const { io, source } = this;
    io.counters.input += rows.length + misshapen.length;
    const rejected = [
      ...misshapen.map(([row, why]) => ({ row, reason: `${source.place(cells.lines[row])}: ${why}` })),
      ...Array.from(faults, ([at, reason]) => ({ row: rows[at], reason })),
    ].sort((a, b) => a.row - b.row);
    await io.reject({ length: rejected.length, columns: [] }, rejected.map(({ reason }) => reason));
    const batch = { length: rows.length, columns };
    await io.emit(faults.size > 0 ? takeRows(batch, otherRows(faults.keys(), rows.length)) : batch);
  }
}
