import type { Evaluation, Expression } from "../expression.ts";
import { writeExpression } from "./expression_writer.ts";
import { compileLoop, type Loop } from "./loop.ts";
import { scratchSpace, type Selection } from "./selection.ts";
import { allWithin, rangeOf, skipZones } from "./zone_filter.ts";

const keptRows = scratchSpace();

function conjunctsOf(predicate: Expression): readonly Expression[] {
  return predicate.kind === "and" ? predicate.operands.flatMap(conjunctsOf) : [predicate];
}

/** Every row is written and only those that pass are counted, so there is no branch to mispredict. */
function compileConjunct(conjunct: Expression): Loop<Int32Array, number> {
  return compileLoop([conjunct], (writer) => {
    writer.before("let kept = 0;");
    writer.unroll();
    const { value, isNull } = writeExpression(writer, conjunct);
    writer.line(`target[kept] = row; if (!${isNull}) kept = (kept + +${value}) | 0;`);
    writer.after("return kept;");
  });
}

/** Narrows a selection to the rows where the predicate is true. The result is valid until the next filter runs. */
export function compileFilter(predicate: Expression): (selection: Selection, evaluation: Evaluation) => Selection {
  const conjuncts = conjunctsOf(predicate).map((conjunct) => ({
    range: rangeOf(conjunct),
    keep: compileConjunct(conjunct),
  }));
  return (selection, evaluation) => {
    const { batch } = selection, rows = keptRows(selection.count);
    for (const { range, keep } of conjuncts) {
      if (range && allWithin(selection, range)) continue;
      if (range) selection = skipZones(selection, range, rows);
      if (selection.count === 0) break;
      selection = { batch, rows, count: keep(selection, evaluation, rows) };
    }
    return selection;
  };
}
