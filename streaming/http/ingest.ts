import { sleep } from "../../engine/clock.ts";
import { constantColumn } from "../../engine/column.ts";
import { quoted, SamovarError } from "../../engine/errors.ts";
import type { Inbox } from "../intake/consumer.ts";
import type { Doors } from "../intake/doors.ts";
import { payloadColumn } from "../intake/payloads.ts";
import { messagesOf } from "./body.ts";

/** How long after a consumer has stopped a request still waits for its successor. */
const SWAP_MS = 20_000;
/** A consumer may be without room for a moment while its disk catches up. For longer, it is paused. */
const ROOM_MS = 1000;
const POLL_MS = 20;
const CREDENTIAL =
  /auth|cookie|token|secret|passw|credential|session|signature|jwt|assertion|(api|access|subscription)-?key/;

export interface IngestRequest {
  /** By lower-case name. */
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  /** Not called for a request that is refused anyway. */
  body(): Promise<Uint8Array>;
}

export interface Sender {
  readonly name: string;
  mayUse(access: readonly string[]): boolean;
}

/** Stores a request's messages, all or none, and gives their number. */
export async function ingest(doors: Doors, name: string, request: IngestRequest, sender: Sender): Promise<number> {
  const { headers } = request;
  await whenReady(doors, name, sender, () => {});
  if ((headers["content-encoding"] ?? "identity") !== "identity") {
    throw new SamovarError("invalid_request", "Send the body as it is, without a Content-Encoding");
  }
  const payloads = messagesOf(await request.body(), headers["content-type"]?.toString()), { length } = payloads;
  const shown = Object.entries(headers).filter(([header]) => !CREDENTIAL.test(header));
  const columns = [
    payloadColumn(payloads),
    constantColumn("string", sender.name, length),
    constantColumn("string", shown.length ? JSON.stringify(Object.fromEntries(shown)) : null, length),
  ];
  await whenReady(doors, name, sender, (inbox) => inbox.accept({ length, columns }));
  return length;
}

/** Calls `use` in the same turn as it finds the consumer running and with room. */
async function whenReady(
  doors: Doors,
  name: string,
  sender: Sender,
  use: (inbox: Inbox) => Promise<void> | void,
): Promise<void> {
  const { clock } = doors, began = clock.now();
  for (let fullSince;; await sleep(clock, POLL_MS)) {
    const door = doors.at(name), claim = (door?.open ?? door)?.claim, now = clock.now();
    if (!door || claim?.kind !== "http" || !sender.mayUse(claim.access)) {
      throw new SamovarError("not_found", `There is no endpoint ${quoted(name)} to post to`);
    }
    if (!door.open) {
      if (!door.isDown() && now < Math.min(door.since, began) + SWAP_MS) continue;
      throw new SamovarError("unavailable", `The stream behind ${quoted(name)} is not running; try again later`);
    }
    if (!door.open.inbox.room()) return await use(door.open.inbox);
    if (now >= (fullSince ??= now) + ROOM_MS) {
      throw new SamovarError("unavailable", `Intake is paused for ${quoted(name)}; try again later`);
    }
  }
}
