import type { SecureContext } from "node:tls";
import { quoted } from "../../engine/errors.ts";
import { isLoopback } from "../../services/project/loopback.ts";
import type { Channel } from "./channel.ts";
import { PostgresError, violation } from "./errors.ts";
import { POSTGRES_LIMITS } from "./limits.ts";
import type { MessageReader } from "./message_reader.ts";
import type { Assignment } from "./setting_syntax.ts";

// These stand where a start-up message has its protocol version.
const CANCEL_REQUEST = 80_877_102;
const TLS_REQUEST = 80_877_103;
const GSS_REQUEST = 80_877_104;
const VERSION_3_0 = 3 << 16;

export interface Startup {
  readonly user: string;
  readonly database: string;
  readonly settings: readonly Assignment[];
}

/** Reads what a client wants, after agreeing on encryption. */
export async function readStartup(channel: Channel, tls?: SecureContext): Promise<Startup | { cancelKey: string }> {
  for (const offers = new Set([TLS_REQUEST, GSS_REQUEST]);;) {
    const body = await channel.readPacket(POSTGRES_LIMITS.startupMessageBytes), code = body.int32();
    // Even over plain TCP, which is how libpq sends it.
    if (code === CANCEL_REQUEST) return { cancelKey: body.rest().toString("hex") };
    if (!channel.isEncrypted && offers.delete(code)) {
      await channel.answerEncryption(code === TLS_REQUEST ? tls : undefined);
      continue;
    }
    if (code >> 16 !== 3) {
      const message = `This port speaks version 3.0 of PostgreSQL's protocol, not ${code >>> 16}.${code & 0xffff}`;
      throw new PostgresError("feature_not_supported", message);
    }
    if (tls && !channel.isEncrypted && !isLoopback(channel.address.replace(/^::ffff:/, ""))) {
      throw new PostgresError("invalid_authorization_specification", "This server needs TLS; use sslmode=require");
    }
    return startupOf(channel, body, code);
  }
}

function startupOf({ out }: Channel, body: MessageReader, version: number): Startup {
  const given = new Map<string, string>(), extensions: string[] = [];
  for (let name; (name = body.string()) !== "";) {
    const value = body.string();
    if (name.startsWith("_pq_.")) extensions.push(name);
    else given.set(name.toLowerCase(), value);
  }
  body.end();
  if (version !== VERSION_3_0 || extensions.length > 0) {
    out.begin("v").int32(VERSION_3_0).int32(extensions.length);
    for (const name of extensions) out.string(name);
    out.end();
  }
  const { user, database, options = "", replication = "false", ...named } = Object.fromEntries(given);
  if (!user) throw new PostgresError("invalid_authorization_specification", "The start-up message names no user");
  if (!/^(false|off|no|0)$/i.test(replication)) {
    throw new PostgresError("feature_not_supported", "Replication is not supported");
  }
  const settings = [...assignmentsIn(options), ...Object.entries(named).map(([name, value]) => ({ name, value }))];
  return { user, database: database || user, settings };
}

/** `-c name=value` and `--name=value`, between spaces. A backslash escapes. */
function assignmentsIn(options: string): Assignment[] {
  const words = (options.match(/(?:\\.|\S)+/gs) ?? []).map((word) => word.replace(/\\(.)/gs, "$1"));
  return words.filter((word) => word !== "-c").map((word) => {
    const [, name, value] = /^(?:-c|--)?([^=]+)=(.*)$/s.exec(word) ?? [];
    if (!name) throw violation(`Each option must be -c name=value, not ${quoted(word)}`);
    return { name: name.toLowerCase(), value };
  });
}
