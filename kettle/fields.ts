import { freeName } from "../engine/types.ts";
import type { TypeName } from "../wire/values.ts";
import type { Element } from "./element.ts";

export { freeName };

/** A field with what Kettle carries along with it, which decides how later steps convert and compare it. */
export interface KettleField {
  readonly name: string;
  /** Kettle's Date and Timestamp are both `timestamp`. Only a source whose fields are discovered gives a `date`. */
  readonly type: TypeName;
  /** Kettle's Timestamp, whose default mask has nine digits of a second. */
  readonly isTimestamp?: boolean;
  readonly mask?: string;
  readonly length?: number;
  readonly precision?: number;
  readonly decimal?: string;
  readonly group?: string;
  readonly currency?: string;
  readonly trim?: "left" | "right" | "both";
  /** Left by Sort rows or Unique rows, and obeyed by the steps that compare it later. */
  readonly ignoresCase?: boolean;
  readonly isDescending?: boolean;
  /** 30 February is read as a day in March. */
  readonly isLenientDate?: boolean;
  /** Text after a number is ignored. */
  readonly isLenientNumber?: boolean;
  /** Of its dates as text, if not the project's. */
  readonly timeZone?: string;
  /** A mode of `round_by`, for its numbers as text. */
  readonly rounding?: string;
}

export type KettleType = Pick<KettleField, "type" | "isTimestamp">;

const TYPES: Readonly<Record<string, KettleType>> = {
  Number: { type: "number" },
  String: { type: "string" },
  Date: { type: "timestamp" },
  Boolean: { type: "boolean" },
  Integer: { type: "integer" },
  BigNumber: { type: "decimal" },
  Binary: { type: "binary" },
  Timestamp: { type: "timestamp", isTimestamp: true },
};
const { Number: n, String: s, Date: d, Boolean: b, Integer: i, BigNumber, Binary, Timestamp } = TYPES;
const TYPES_BY_ID = { 1: n, 2: s, 3: d, 4: b, 5: i, 6: BigNumber, 8: Binary, 9: Timestamp };

/** The type that an element names, by name or by number. None is `undefined`. */
export function typeOf(element: Element): KettleType | undefined {
  if (/^(|-|-1|0|none)$/i.test(element.text()?.trim() ?? "")) return undefined;
  return element.choice({ ...TYPES, ...TYPES_BY_ID });
}

export function trimOf(element: Element): KettleField["trim"] {
  const trims = { none: null, left: "left", right: "right", both: "both" } as const;
  return element.choice({ ...trims, 0: null, 1: "left", 2: "right", 3: "both" } as const, null) ?? undefined;
}

/** A field as most steps declare one. Without a type it is a string. */
export function declaredField(element: Element, name = element.required("name")): KettleField {
  const size = (tag: string): number | undefined => {
    const value = element.integer(tag);
    return value !== undefined && value >= 0 ? value : undefined;
  };
  return {
    name,
    ...typeOf(element.child("type")) ?? TYPES.String,
    mask: element.text("format"),
    length: size("length"),
    precision: size("precision"),
    decimal: element.text("decimal"),
    group: element.text("group"),
    currency: element.text("currency"),
    trim: trimOf(element.child("trim_type")),
  };
}

/** These fields and then more, each renamed by {@link freeName}. */
export function appended(fields: readonly KettleField[], more: readonly KettleField[]): KettleField[] {
  return more.reduce((all, field) => [...all, { ...field, name: freeName(field.name, all) }], [...fields]);
}
