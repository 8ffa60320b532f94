import process from "node:process";
import { createInterface } from "node:readline";
import { SamovarError } from "../engine/errors.ts";
import { UsageError } from "./arguments.ts";
import { tell } from "./terminal.ts";

/** Asks on a terminal, unseen and twice. Otherwise it is the first line of stdin. */
export async function readNewPassword(user: string): Promise<string> {
  const terminal = Deno.stdin.isTerminal();
  // With no `output`, what is typed is not echoed.
  const reader = createInterface({ input: process.stdin, terminal, historySize: 0 });
  const lines = reader[Symbol.asyncIterator]();
  async function read(prompt: string): Promise<string> {
    if (terminal) tell(prompt);
    const { value, done } = await lines.next();
    if (done) throw new UsageError("No password was given; type it at the prompt, or pipe it to stdin");
    return value.replace(/^\uFEFF/, "");
  }
  try {
    const password = await read(`New password for ${user}:`);
    if (!terminal || password === await read("Again:")) return password;
    throw new SamovarError("invalid_request", "The two passwords differ; nothing was changed");
  } finally {
    reader.close();
  }
}
