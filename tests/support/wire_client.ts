import { Buffer } from "node:buffer";
import { createHash, createHmac, pbkdf2Sync } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:net";
import { PASSWORD } from "./project.ts";

type Part = string | Uint8Array;
export type Cell = Part | null;

export const int16 = (value: number) => Buffer.from(Int16Array.of(value).buffer).reverse();
export const int32 = (value: number) => Buffer.from(Int32Array.of(value).buffer).reverse();
const sized = (cell: Cell) => cell === null ? [int32(-1)] : [int32(Buffer.byteLength(cell)), Buffer.from(cell)];
const shorts = (values: number[]) => [values.length, ...values].map(int16);

/** Strings get their closing zero. A start-up packet has the type "". */
export function message(type: string, ...parts: Part[]) {
  const body = Buffer.concat(parts.map((part) => typeof part === "string" ? Buffer.from(`${part}\0`) : part));
  return Buffer.concat([Buffer.from(type), int32(body.length + 4), body]);
}

export const startup = (fields: Record<string, string>, version = 3 << 16) =>
  message("", int32(version), ...Object.entries(fields).flat(), "");
export const query = (sql: string) => message("Q", sql);
export const parse = (sql: string, { name = "", types = [] as number[] } = {}) =>
  message("P", name, sql, int16(types.length), ...types.map(int32));
export const bind = (
  values: Cell[] = [],
  { portal = "", name = "", formats = [] as number[], results = [] as number[] } = {},
) => message("B", portal, name, ...shorts(formats), int16(values.length), ...values.flatMap(sized), ...shorts(results));
export const describe = (kind: "S" | "P", name = "") => message("D", kind + name);
export const execute = (portal = "", rows = 0) => message("E", portal, int32(rows));
export const close = (kind: "S" | "P", name = "") => message("C", kind + name);
export const SYNC = message("S");

export interface Reply {
  type: string;
  body: Buffer;
}

export function cellsOf({ body }: Reply) {
  let at = 2;
  return Array.from({ length: body.readUInt16BE() }, () => {
    const length = body.readInt32BE((at += 4) - 4);
    return length < 0 ? null : body.subarray(at, at += length);
  });
}

export const fieldsOf = ({ body }: Reply) =>
  Object.fromEntries(body.toString().split("\0").map((field) => [field[0], field.slice(1)]));

/** What two servers should agree on: not the wording of errors, nor the table that a column is from. */
export function summary(reply: Reply) {
  const { type, body } = reply;
  if (type === "E" || type === "N") return ["V", "C", "P"].map((key) => fieldsOf(reply)[key] ?? "").join(" ").trim();
  if (type === "D") return `D ${cellsOf(reply).map((cell) => cell?.toString("latin1") ?? "NULL").join("|")}`;
  if (type === "t") return `t ${Array.from({ length: body.readUInt16BE() }, (_, i) => body.readInt32BE(2 + 4 * i))}`;
  if (type !== "T") return `${type} ${body.toString().replaceAll("\0", " ")}`.trim();
  let at = 2;
  const columns = Array.from({ length: body.readUInt16BE() }, () => {
    const end = body.indexOf(0, at), name = body.toString("utf8", at, end);
    at = end + 19;
    return [name, body.readInt32BE(end + 7), body.readInt16BE(end + 11), body.readInt16BE(end + 17)].join(":");
  });
  return `T ${columns}`;
}

/** A connection to a PostgreSQL port on loopback that sends exactly the bytes that it is given. */
export async function rawClient(port: number) {
  const socket = connect(port, "127.0.0.1").setNoDelay().on("error", () => {});
  let buffered = Buffer.alloc(0), wake = () => {}, isClosed = false;
  socket.on("data", (chunk: Buffer) => (buffered = Buffer.concat([buffered, chunk]), wake()));
  const closed = new Promise<void>((done) => socket.on("close", () => (isClosed = true, wake(), done())));
  await once(socket, "connect");

  /** Nothing, once the server has closed. */
  async function next(): Promise<Reply | undefined> {
    while (buffered.length < 5 || buffered.length <= buffered.readInt32BE(1)) {
      if (isClosed) return undefined;
      await new Promise<void>((resolve) => wake = resolve);
    }
    const whole = buffered.subarray(0, 1 + buffered.readInt32BE(1));
    buffered = buffered.subarray(whole.length);
    return { type: String.fromCharCode(whole[0]), body: whole.subarray(5) };
  }

  /** Sends, then reads up to ReadyForQuery or the end of the connection. */
  async function exchange(...messages: Uint8Array[]) {
    if (messages.length > 0) socket.write(Buffer.concat(messages));
    const replies: Reply[] = [];
    for (let reply; replies.at(-1)?.type !== "Z" && (reply = await next());) replies.push(reply);
    return replies;
  }

  /** Gives the server's challenge, and what follows the proof. */
  async function signIn(fields: Record<string, string> = {}, password = PASSWORD) {
    socket.write(startup({ user: "admin", ...fields }));
    if ((await next())!.body.readInt32BE() === 0) return { challenge: "", replies: await exchange() };
    socket.write(message("p", "SCRAM-SHA-256", ...sized("n,,n=,r=abc")));
    const challenge = (await next())!.body.toString("utf8", 4), [nonce, salt, rounds] = challenge.split(",");
    const salted = pbkdf2Sync(password, Buffer.from(salt.slice(2), "base64"), Number(rounds.slice(2)), 32, "sha256");
    const key = createHmac("sha256", salted).update("Client Key").digest();
    const signature = createHmac("sha256", createHash("sha256").update(key).digest())
      .update(`n=,r=abc,${challenge},c=biws,${nonce}`).digest();
    const proof = key.map((byte, i) => byte ^ signature[i]).toBase64();
    return { challenge, replies: await exchange(message("p", Buffer.from(`c=biws,${nonce},p=${proof}`))) };
  }

  const say = async (...messages: Uint8Array[]) => (await exchange(...messages)).map(summary);
  return { socket, closed, next, exchange, say, signIn, [Symbol.asyncDispose]: () => (socket.destroy(), closed) };
}

export async function signedIn(port: number, fields: Record<string, string> = {}, password = PASSWORD) {
  const client = await rawClient(port), { replies } = await client.signIn(fields, password);
  if (replies.at(-1)?.type !== "Z") throw new Error(`Not signed in: ${replies.at(-1)?.body}`);
  return { ...client, cancelKey: replies.find(({ type }) => type === "K")!.body };
}
