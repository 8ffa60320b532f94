import { Buffer, isUtf8 } from "node:buffer";
import { batchOf } from "../../engine/batch.ts";
import type { Field, Value } from "../../engine/types.ts";
import { fromJson } from "../../engine/values/convert.ts";
import type { ReplayResponse } from "../../wire/http.ts";
import type { SourceStep } from "../batch_runner.ts";
import type { Stream } from "../stream.ts";
import type { ListedReject, RejectBook } from "./reject_book.ts";

/** Takes the wanted rejects off the list and spools their messages again, each once however many rows it lost. */
export async function replay(
  book: RejectBook,
  stream: Stream,
  sources: readonly SourceStep[],
  isWanted: (reject: ListedReject) => boolean,
): Promise<ReplayResponse> {
  const outcome = { replayed: 0, left: 0 };
  let last = 0;
  for await (const { number, rejects: all } of book.pages()) {
    let rejects = all;
    for (const { name, prepared: { endless: { fields, relayed } } } of sources) {
      if (relayed) continue;
      const messages = new Map<string, Value[]>();
      const rest = rejects.filter((reject) => {
        const row = isWanted(reject) && reject.original?.source === name && messageOf(reject, fields);
        if (row) messages.set(reject.original!.id, row);
        return !row;
      });
      if (messages.size === 0) continue;
      await stream.respool(
        name,
        batchOf(fields, [...messages.values()]),
        () => book.rewrite({ number, rejects: rest }),
      );
      outcome.replayed += messages.size;
      rejects = rest;
    }
    outcome.left += rejects.filter(isWanted).length;
    last = number;
  }
  book.release(last);
  return outcome;
}

/** Nothing if it is not text and the consumer takes only text. */
function messageOf({ message, original }: ListedReject, fields: readonly Field[]): Value[] | undefined {
  const isText = fields.find(({ name }) => name === "message")?.type === "string";
  if (isText && !isUtf8(message)) return undefined;
  return fields.map(({ name, type }) => {
    if (name === "message") return isText ? Buffer.from(message).toString() : message;
    return fromJson(original!.values[name] ?? null, type, { timeZone: "UTC" });
  });
}
