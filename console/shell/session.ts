import type { SignInRequest, SignInResponse, UserJson } from "../../wire/http.ts";
import { addressToken, client, isUnauthenticated, NOBODY, user } from "../api.ts";

export async function signIn(body: SignInRequest): Promise<void> {
  user.value = (await client.request<SignInResponse>("POST", "/api/session", { body })).user;
  // The client would go on sending the token that was refused.
  if (addressToken) reloadWithoutToken();
}

/** Loads the page afresh, so that nothing of this user's stays in it. */
export async function signOut(): Promise<void> {
  if (!addressToken) await client.request("DELETE", "/api/session").catch(unlessUnauthenticated);
  location.assign("/");
}

/** Signs in by the link or token in the address, or else by the cookie. Resolves to why the address was refused. */
export async function enter(): Promise<string | undefined> {
  const link = new URLSearchParams(location.hash.slice(1)).get("link");
  let refusal: string | undefined;
  if (link) {
    dropFragment();
    await signIn({ link }).catch((error: Error) => refusal = error.message);
  }
  user.value = await client.request<UserJson>("GET", "/api/session").catch(unlessUnauthenticated) ?? NOBODY;
  return addressToken && user.value === NOBODY ? "The token in the address is wrong, revoked or expired" : refusal;
}

function unlessUnauthenticated(error: unknown): undefined {
  if (!isUnauthenticated(error)) throw error;
}

function dropFragment(): void {
  history.replaceState(null, "", location.pathname + location.search);
}

function reloadWithoutToken(): void {
  dropFragment();
  location.reload();
}
