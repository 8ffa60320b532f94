import { connect } from "../client/mod.js";

/** Signed in by the cookie. */
export const samovar = connect();

export function call<Answer>(method: string, path: string, body?: unknown): Promise<Answer> {
  return samovar.request(method, path, { body, signal: AbortSignal.timeout(10_000) });
}
