import type { Caller } from "../../services/api.ts";

/** A caller, and the credentials that they showed. */
export interface Identity {
  readonly caller: Caller;
  /** That of a session, or an API token. */
  readonly token?: string;
  readonly isApiToken?: boolean;
  readonly expiresAt?: number;
  /** Without a token: that of the user's password at the time. */
  readonly verifier?: string;
}
