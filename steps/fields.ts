import * as z from "zod";
import { compileProjection } from "../engine/compiler/mod.ts";
import type { OptionPath } from "../engine/definition.ts";
import { didYouMean, quoted, SamovarError } from "../engine/errors.ts";
import { DefinitionProblems, problemsOf } from "../engine/problems.ts";
import type { PrepareContext } from "../engine/step.ts";
import { type Field, fieldIndex } from "../engine/types.ts";
import { bindExpression, type ExpressionScope } from "../sql/mod.ts";
import type { RowMapping } from "./rows.ts";

/** An option that holds a SQL expression. */
export const expression = z.string().min(1);

export function scopeOf(context: PrepareContext, fields: readonly Field[] = context.input): ExpressionScope {
  return { fields, timeZone: context.timeZone, variable: context.variable };
}

/** The position among `fields` of the one that the option at `path` names. */
export function findField(
  context: PrepareContext,
  name: string,
  path: OptionPath,
  fields: readonly Field[] = context.input,
): number {
  const index = fieldIndex(fields, name);
  if (index >= 0) return index;
  const names = fields.map((field) => field.name);
  const hint = didYouMean(name, names) || `; the fields are ${names.join(", ")}`;
  throw context.problem(path, `Unknown field ${quoted(name)}${hint}`);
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

/** Adds or replaces a field for each expression under the option `fields`. Each sees those before it. */
export function calculation(
  context: PrepareContext,
  input: readonly Field[],
  expressions: ReadonlyMap<string, string>,
): { fields: readonly Field[]; map: RowMapping } {
  const fields = [...input];
  const stages: { index: number; project: RowMapping }[] = [];
  const problems: SamovarError[] = [];
  const broken: string[] = [];
  for (const [name, text] of expressions) {
    try {
      context.within(["fields", name], () => {
        const bound = bindExpression(text, scopeOf(context, [...fields]));
        const existing = fieldIndex(fields, name);
        const index = existing >= 0 ? existing : fields.length;
        stages.push({ index, project: compileProjection([bound]) });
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
  return {
    fields,
    map(batch, evaluation) {
      const result = { length: batch.length, columns: [...batch.columns] };
      for (const { index, project } of stages) result.columns[index] = project(result, evaluation).columns[0];
      return result;
    },
  };
}
