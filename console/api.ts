import { signal } from "@preact/signals";
import { connect, SamovarError } from "../client/mod.js";
import type { UserJson } from "../wire/http.ts";

/** A wall display has `#token=…` in its address, and keeps it there so that it comes back after a power cut. */
export const addressToken = /[#&]token=([\w.~-]+)/.exec(globalThis.location?.hash ?? "")?.[1];

/** Signed in by the token in the address, or else by the cookie. */
export const client = connect({ token: addressToken });

export const NOBODY: UserJson = { name: "", roles: [] };

/** Views are shown only while someone is signed in. */
export const user = signal<UserJson>(NOBODY);

/** Calls a JSON route. If the session has ended, the sign-in form takes the view's place. */
export async function request<Answer>(method: string, path: string, body?: unknown): Promise<Answer> {
  try {
    return await client.request<Answer>(method, path, { body });
  } catch (error) {
    if (isUnauthenticated(error)) await checkSession();
    throw error;
  }
}

export function isUnauthenticated(error: unknown): boolean {
  return error instanceof SamovarError && error.code === "unauthenticated";
}

/** A mistyped password in a form is refused with the same code, and must not sign anyone out. */
async function checkSession(): Promise<void> {
  await client.request("GET", "/api/session").catch((error) => {
    if (isUnauthenticated(error)) user.value = NOBODY;
  });
}

export function isAdmin(): boolean {
  return user.value.roles.includes("admin");
}

export function isOperator(): boolean {
  return isAdmin() || user.value.roles.includes("operations");
}
