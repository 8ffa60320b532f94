// What the Calculator's functions are written with.
import { SamovarError } from "../../../engine/errors.ts";
import type { TypeName } from "../../../wire/values.ts";
import { compatibleText, converted } from "../../convert.ts";
import type { KettleField } from "../../fields.ts";
import { column } from "../../sql.ts";
import type { KettleFile } from "../../step.ts";

/** Asking for a field that the calculation does not name throws. */
export interface Operands {
  readonly a: KettleField;
  readonly b: KettleField;
  readonly c: KettleField;
  readonly hasC: boolean;
  readonly target: KettleField;
  readonly file: KettleFile;
}

export interface Calculation {
  /** The new field's type unless it names one. */
  readonly usualType?: TypeName;
  /** The result, and the type that it has before it is converted to the new field's. */
  result(operands: Operands): readonly [sql: string, type: TypeName];
}

/** A calculation whose result always has one type. */
export function giving(type: TypeName, sql: (operands: Operands) => string): Calculation {
  return { usualType: type, result: (operands) => [sql(operands), type] };
}

export function valueAs(field: KettleField, type: TypeName): string {
  return converted(column(field), field, { name: "", type });
}

/** As Java's `toString` gives it, whatever the field's mask. */
export function javaText(field: KettleField): string {
  if (field.type === "string") return column(field);
  if (field.type === "number") return compatibleText(column(field), field);
  if (["integer", "decimal", "boolean"].includes(field.type)) return `CAST(${column(field)} AS string)`;
  throw new SamovarError("not_supported", `Taking the ${field.type} field ${field.name} as text here is not supported`);
}
