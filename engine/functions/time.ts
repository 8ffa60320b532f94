import { converter } from "../values/convert.ts";
import { type FunctionFamily, inline, prepared } from "./declaration.ts";

export const TIME: FunctionFamily = {
  now: {
    description: "When the query or run began.",
    readsNow: true,
    overloads: [inline([], "timestamp", () => "evaluation.now")],
  },
  date_to_str: {
    description: "A date or timestamp as text, by a mask such as `yyyy-MM-dd`.",
    overloads: (["timestamp", "date"] as const).map((type) =>
      prepared(type, "string", (mask) => converter(type, "string", mask))
    ),
  },
};
