import * as z from "zod";
import { constantColumn } from "../engine/column.ts";
import { compileProjection } from "../engine/compiler/mod.ts";
import type { OptionPath } from "../engine/definition.ts";
import { didYouMean, quoted, SamovarError } from "../engine/errors.ts";
import { columnsRead, type Expression } from "../engine/expression.ts";
import { DefinitionProblems, problemsOf } from "../engine/problems.ts";
import { spellingOf } from "../engine/raw_options.ts";
import type { Origins, PrepareContext } from "../engine/step.ts";
import { type Field, fieldIndex, type Type, type Value } from "../engine/types.ts";
import { type Conversion, fromJson } from "../engine/values/convert.ts";
import { bindExpression, type ExpressionScope } from "../sql/mod.ts";
import { samePlaces } from "./columns.ts";
import { orNull, type RowMapping } from "./rows.ts";

/** An option that holds a SQL expression. */
export const expression = z.string().min(1);

export function scopeOf(context: PrepareContext, fields: readonly Field[] = context.input): ExpressionScope {
  return { fields, timeZone: context.timeZone, variable: context.variable };
}

/** The position among `fields` of the one that the option at `path` names. `step` says whose they are. */
export function findField(
  context: PrepareContext,
  name: string,
  path: OptionPath,
  fields: readonly Field[] = context.input,
  step?: string,
): number {
  const index = fieldIndex(fields, name);
  if (index >= 0) return index;
  const names = fields.map((field) => field.name);
  const hint = didYouMean(name, names) || `; the fields are ${names.join(", ")}`;
  throw context.problem(path, `Unknown field ${quoted(name)}${step === undefined ? "" : ` in ${quoted(step)}`}${hint}`);
}

/** The value of the option at `path`, as a type. A number's own digits count, as in `007` or `1.10`. */
export function writtenValue(
  context: PrepareContext,
  path: OptionPath,
  value: unknown,
  type: Type,
  written: Omit<Conversion, "timeZone"> = {},
): Value {
  const textMatters = type === "string" || type === "decimal" || written.format !== undefined;
  const cell = (textMatters ? spellingOf(context.written(path)) : undefined) ?? value;
  return context.within(path, () => fromJson(cell, type, { ...written, timeZone: context.timeZone }));
}

/** Refuses two output fields that SQL could not tell apart. `pathOf` gives the option that makes each. */
export function requireDistinct(
  context: PrepareContext,
  names: readonly string[],
  pathOf: (index: number) => OptionPath,
): void {
  const seen = new Set<string>();
  names.forEach((name, i) => {
    if (seen.has(name.toLowerCase())) {
      throw context.problem(pathOf(i), `There is already a field named ${quoted(name)}`);
    }
    seen.add(name.toLowerCase());
  });
}

export interface Calculation {
  readonly fields: readonly Field[];
  readonly origins: Origins;
  readonly stages: readonly Stage[];
  /** Computes just these of the fields and what they depend on, from the input's columns that it `needs`. */
  only(columns: readonly number[]): { map: RowMapping; needs: ReadonlySet<number> };
}

interface Stage {
  readonly index: number;
  readonly value: Expression;
  readonly project: RowMapping;
}

/** Adds or replaces a field for each expression under the option `fields`. Each sees those before it. */
export function calculation(
  context: PrepareContext,
  input: readonly Field[],
  expressions: ReadonlyMap<string, string>,
  nullOnError = false,
): Calculation {
  const fields = [...input];
  const stages: Stage[] = [];
  const origins: (number | undefined)[] = samePlaces(input);
  const problems: SamovarError[] = [];
  const broken: string[] = [];
  for (const [name, text] of expressions) {
    try {
      context.within(["fields", name], () => {
        const bound = bindExpression(text, scopeOf(context, [...fields]));
        const existing = fieldIndex(fields, name);
        const index = existing >= 0 ? existing : fields.length;
        const project = compileProjection([bound]);
        stages.push({ index, value: bound, project: nullOnError ? orNull(project, bound.type) : project });
        origins[index] = bound.kind === "column" ? origins[bound.index] : undefined;
        fields[index] = { name, type: bound.type };
      });
    } catch (error) {
      const followsFromAnother = error instanceof SamovarError && error.code === "undefined_column" &&
        broken.some((earlier) => text.toLowerCase().includes(earlier));
      if (!followsFromAnother) problems.push(...problemsOf(error));
      broken.push(name.toLowerCase());
    }
  }
  if (problems.length > 0) throw new DefinitionProblems(problems);
  return { fields, origins, stages, only: (columns) => stagesFor(stages, columns) };
}

function stagesFor(stages: readonly Stage[], columns: readonly number[]): ReturnType<Calculation["only"]> {
  const needs = new Set(columns), live = new Set<Stage>();
  for (const stage of stages.toReversed()) {
    if (!needs.delete(stage.index)) continue;
    live.add(stage);
    columnsRead([stage.value], needs);
  }
  return {
    needs,
    map(batch, evaluation) {
      const result = { length: batch.length, columns: [...batch.columns] };
      for (const stage of stages) {
        result.columns[stage.index] = live.has(stage)
          ? stage.project(result, evaluation).columns[0]
          : constantColumn(stage.value.type, null, batch.length);
      }
      return result;
    },
  };
}
