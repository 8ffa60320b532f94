import type { Plan } from "../../engine/plan.ts";
import type { ResultField } from "../api.ts";
import { CATALOG_FIELDS } from "./columns.ts";

/** A plan's fields, with the catalog's own integers marked. Drivers read them as plain numbers only if they are narrow. */
export function resultFields(plan: Plan): readonly ResultField[] {
  return plan.fields.map((field, index) =>
    field.type === "integer" && isFromCatalog(plan, index) ? { ...field, fits32Bits: true } : field
  );
}

function isFromCatalog(plan: Plan, index: number): boolean {
  switch (plan.kind) {
    case "scan":
      return CATALOG_FIELDS.has(plan.table);
    case "project": {
      const expression = plan.expressions[index];
      return expression.kind === "column" && isFromCatalog(plan.input, expression.index);
    }
    case "join": {
      const column = plan.columns[index], width = plan.left.fields.length;
      return column < width ? isFromCatalog(plan.left, column) : isFromCatalog(plan.right, column - width);
    }
    case "apply":
    case "distinct":
    case "filter":
    case "limit":
    case "sort":
    case "window":
    case "with":
      return index < plan.input.fields.length && isFromCatalog(plan.input, index);
    default:
      return false;
  }
}
