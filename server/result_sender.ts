import { Buffer } from "node:buffer";
import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { SamovarError } from "../engine/errors.ts";
import { LIMITS } from "./limits.ts";
import type { Call } from "./route.ts";

/** Aborts if the client goes away before its answer is complete. */
export function hangUpOf(outgoing: ServerResponse): AbortSignal {
  const hangUp = new AbortController();
  const abort = (): void => hangUp.abort(new SamovarError("cancelled", "The client hung up"));
  if (outgoing.destroyed) abort();
  outgoing.once("close", () => outgoing.writableEnded || abort());
  return hangUp.signal;
}

export interface Sending {
  /** The media type. */
  readonly type: string;
  /** Aborts when the client no longer wants the result. */
  readonly signal: AbortSignal;
  /** Told why a result that has begun to leave cannot be finished. Gives the last text to send. */
  cutShort(error: unknown): string;
}

/** The status waits for the end of a small result; a large one leaves at the client's pace. */
export async function sendResult(
  { c, context: { clock } }: Call,
  pieces: AsyncIterable<string | Uint8Array>,
  { type, signal, cutShort }: Sending,
): Promise<Response> {
  const { outgoing } = c.env, headers = { "content-type": type }, held: Uint8Array[] = [];
  function giveUpOnReader(): void {
    cutShort(new SamovarError("limit_exceeded", `The client read nothing for ${LIMITS.stalledResponseMs} ms`));
    outgoing.destroy();
  }
  let length = 0;
  try {
    for await (let piece of pieces) {
      signal.throwIfAborted();
      if (!outgoing.headersSent) {
        held.push(typeof piece === "string" ? Buffer.from(piece) : piece);
        if ((length += piece.length) <= LIMITS.wholeResultCharacters) continue;
        outgoing.writeHead(200, headers);
        piece = Buffer.concat(held.splice(0));
      }
      if (outgoing.write(piece)) continue;
      await once(outgoing, "drain", { signal }).finally(clock.after(LIMITS.stalledResponseMs, giveUpOnReader));
    }
    if (!outgoing.headersSent) return c.body(Buffer.concat(held), 200, headers);
    outgoing.end();
  } catch (error) {
    if (signal.aborted) {
      outgoing.destroy();
      return RESPONSE_ALREADY_SENT;
    }
    if (!outgoing.headersSent) throw error;
    // The status has gone. Leaving the HTTP body unfinished tells the client that it has only a part.
    outgoing.once("close", clock.after(LIMITS.stalledResponseMs, () => outgoing.destroy()));
    outgoing.write(cutShort(error), () => outgoing.destroy());
  }
  return RESPONSE_ALREADY_SENT;
}
