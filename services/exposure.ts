import { SamovarError } from "../engine/errors.ts";
import { isLoopback } from "./project/loopback.ts";

/** How a server's ports are protected. */
export interface Exposure {
  /** PEM text, for every port. */
  readonly tls?: { readonly cert: string; readonly key: string };
  /** A proxy in front provides TLS, and tells an HTTP client's address in `X-Forwarded-For`. */
  readonly behindTlsProxy?: boolean;
}

/** To be called before listening. */
export function requireProtection(what: string, host: string, { tls, behindTlsProxy }: Exposure): void {
  if (tls || behindTlsProxy || isLoopback(host)) return;
  throw new SamovarError(
    "invalid_request",
    `${what} will not listen on ${
      JSON.stringify(host)
    } without TLS, since passwords and data would cross the network ` +
      "unencrypted. Give --tls-cert and --tls-key, or --behind-tls-proxy if a proxy provides TLS",
  );
}
