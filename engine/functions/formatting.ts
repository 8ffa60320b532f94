import { Decimal } from "../values/decimal.ts";
import { timestampFromEpoch } from "../values/time.ts";
import { type FunctionFamily, plain, preparedBy } from "./declaration.ts";
import { numberWriter } from "./number_template.ts";
import { intervalWriter, timeReader, timeWriter } from "./time_template.ts";

export const FORMATTING: FunctionFamily = {
  to_char: {
    description: "A time, an interval or a number as text, by a [template](#templates).",
    overloads: [
      preparedBy(1, ["timestamp"], "string", (template) => {
        const write = timeWriter(template);
        return (timestamp, { timeZone }) => write(timestamp, timeZone);
      }),
      preparedBy(1, ["local timestamp"], "string", (template) => {
        const write = timeWriter(template);
        return (local) => write(local, "UTC");
      }),
      preparedBy(1, ["interval"], "string", intervalWriter),
      preparedBy(1, ["decimal"], "string", numberWriter),
      preparedBy(1, ["number"], "string", numberWriter),
    ],
  },
  to_date: {
    description: "Reads a date by a template.",
    overloads: [preparedBy(1, ["string"], "date", (template) => {
      const read = timeReader(template);
      return (text) => read(text, "UTC").days;
    })],
  },
  to_timestamp: {
    description: "Reads a timestamp by a template, or from seconds since 1970.",
    overloads: [
      plain(["number"], "timestamp", (seconds) => {
        const micros = Math.round(seconds * 1e6) + 0;
        return Number.isSafeInteger(micros) ? micros : timestampFromEpoch(Decimal.parse(String(seconds)), 6);
      }),
      preparedBy(1, ["string"], "timestamp", (template) => {
        const read = timeReader(template);
        return (text, { timeZone }) => read(text, timeZone).timestamp;
      }),
    ],
  },
};
