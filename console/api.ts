import type { ErrorResponse } from "../wire/http.ts";

/** The server wants credentials, or other ones. */
export class SignedOut extends Error {}

export async function call<Answer>(method: string, path: string, body?: unknown): Promise<Answer> {
  const response = await fetch(path, {
    method,
    headers: { "content-type": "application/json", "x-requested-with": "console" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(10_000),
  }).catch((cause) => {
    throw new Error("The server cannot be reached", { cause });
  });
  const answer = response.status === 204 ? undefined : await response.json();
  if (response.ok) return answer;
  const { message } = (answer as ErrorResponse).error;
  throw response.status === 401 ? new SignedOut(message) : new Error(message);
}
