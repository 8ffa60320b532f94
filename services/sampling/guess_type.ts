import { exactInt64 } from "../../engine/values/scalar_text.ts";
import { parseTimestamp } from "../../engine/values/time.ts";
import type { StreamField } from "../../wire/sampling.ts";

/** A JSON value that is not null. A numeral is as it was written. */
export interface Seen {
  readonly kind: "string" | "numeral" | "boolean" | "container";
  readonly text: string;
}

const TIME_NAME = /(^|_)(t|ts|tst|at|time|timestamp|date|datetime|epoch|created|updated|seen)(_(s|ms|us))?$/;
const WHOLE_NAME = /(^|_)(id|count|counter|seq|sequence|index|code|no|number|version|n)$/;
/** From 2001 to 2286, by the digits before the point. */
const EPOCH_FORMATS = new Map([[10, "epoch-seconds"], [13, "epoch-milliseconds"], [16, "epoch-microseconds"]]);

/** A type that holds every value seen. `name` is in snake_case. */
export function guessType(name: string, values: readonly Seen[]): Pick<StreamField, "type" | "format"> {
  const kinds = new Set(values.map(({ kind }) => kind)), texts = values.map(({ text }) => text);
  const all = (pattern: RegExp): boolean => texts.every((text) => pattern.test(text));
  if (kinds.size === 0 || kinds.has("container")) return { type: "string" };
  if (kinds.has("boolean")) return { type: kinds.size === 1 ? "boolean" : "string" };
  if (all(/^\d{4}-\d\d-\d\d/) && canRead(texts, (text) => parseTimestamp(text, "UTC"))) {
    return { type: all(/^.{10}$/) ? "date" : "timestamp" };
  }
  if (!all(/^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i) || !texts.every((text) => Number.isFinite(Number(text)))) {
    return { type: "string" };
  }
  const [format, ...others] = new Set(texts.map((text) => EPOCH_FORMATS.get(text.split(".")[0].length)));
  if (format && others.length === 0 && TIME_NAME.test(name) && all(/^[\d.]+$/)) return { type: "timestamp", format };
  const whole = all(/^-?\d+$/);
  if (!kinds.has("numeral")) return { type: whole || WHOLE_NAME.test(name) || !all(/^[-\d.]+$/) ? "string" : "number" };
  // A reading that was whole a few times may have a fraction next time, which an integer would reject.
  if (!whole || (!WHOLE_NAME.test(name) && texts.every((text) => Number.isSafeInteger(Number(text))))) {
    return { type: "number" };
  }
  return { type: canRead(texts, exactInt64) ? "integer" : "string" };
}

function canRead(texts: readonly string[], read: (text: string) => unknown): boolean {
  try {
    texts.forEach((text) => read(text));
    return true;
  } catch {
    return false;
  }
}
