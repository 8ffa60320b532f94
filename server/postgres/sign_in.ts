import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { SamovarError } from "../../engine/errors.ts";
import type { Identity } from "../accounts/identity.ts";
import type { ServerContext } from "../context.ts";
import type { Channel } from "./channel.ts";
import { violation } from "./errors.ts";
import { POSTGRES_LIMITS } from "./limits.ts";
import type { MessageReader } from "./message_reader.ts";

/** No user can have this name. It says that the password is an API token. */
const TOKEN_USER = ".token";
const MECHANISM = "SCRAM-SHA-256";
const STEP = { ok: 0, password: 3, sasl: 10, saslContinue: 11, saslFinal: 12 } as const;

// RFC 5802, without channel binding. The name inside is ignored, as in PostgreSQL.
const CLIENT_FIRST = /^([ny],,)(n=[^,]*,r=([\x21-\x2b\x2d-\x7e]+)(?:,.*)?)$/s;
const CLIENT_FINAL = /^(c=([^,]*),r=([^,]*)(?:,.*)?),p=([\w+/=]*)$/s;

export async function signIn(channel: Channel, user: string, context: ServerContext): Promise<Identity> {
  const identity = await (user === TOKEN_USER ? byToken(channel, context) : byScram(channel, user, context));
  channel.out.begin("R").int32(STEP.ok).end();
  return identity;
}

/** Only a token's hash is kept, from which no SCRAM exchange can be made. */
async function byToken(channel: Channel, { accounts }: ServerContext): Promise<Identity> {
  const identity = accounts.checkToken((await ask(channel, STEP.password)).string());
  if (!identity) throw new SamovarError("unauthenticated", "The token is wrong, revoked or expired");
  return identity;
}

async function byScram(channel: Channel, user: string, { signIns }: ServerContext): Promise<Identity> {
  const offer = await ask(channel, STEP.sasl, `${MECHANISM}\0\0`);
  if (offer.string() !== MECHANISM) throw violation(`The only way to sign in is ${MECHANISM}`);
  const [, header, clientFirst, clientNonce] = matched(CLIENT_FIRST, offer.value());
  const { salt, iterations } = signIns.scramChallenge(user), nonce = clientNonce + randomBytes(18).toString("base64");
  const serverFirst = `r=${nonce},s=${salt},i=${iterations}`;

  const answer = await ask(channel, STEP.saslContinue, serverFirst);
  const [, clientFinal, binding, echoedNonce, proof] = matched(CLIENT_FINAL, answer.rest());
  if (binding !== btoa(header) || echoedNonce !== nonce) throw violation("The SCRAM messages do not belong together");
  const { identity, serverSignature } = await signIns.byScram(user, {
    authMessage: Buffer.from([clientFirst, serverFirst, clientFinal].join(), "latin1"),
    clientProof: Buffer.from(proof, "base64"),
  }, channel.address);
  channel.out.begin("R").int32(STEP.saslFinal).bytes(Buffer.from(`v=${serverSignature.toString("base64")}`)).end();
  return identity;
}

async function ask(channel: Channel, step: number, text = ""): Promise<MessageReader> {
  channel.out.begin("R").int32(step).bytes(Buffer.from(text)).end();
  await channel.flush();
  const { type, body } = await channel.readMessage(POSTGRES_LIMITS.startupMessageBytes);
  if (type !== "p") throw violation("Expected an answer to the request for a password");
  return body;
}

function matched(pattern: RegExp, bytes: Buffer | null): RegExpExecArray {
  const match = pattern.exec(bytes?.toString("latin1") ?? "");
  if (!match) throw violation("The SCRAM message is malformed, or asks for channel binding");
  return match;
}
