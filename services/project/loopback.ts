import { isIPv4, isIPv6 } from "node:net";

/** Whether only this machine can reach a server that listens on this host name or address. */
export function isLoopback(host: string): boolean {
  if (isIPv4(host)) return host.startsWith("127.");
  const bare = host.replace(/^\[(.*)\]$/, "$1");
  if (isIPv6(bare)) return URL.parse(`http://[${bare}]`)?.hostname === "[::1]";
  return host.toLowerCase() === "localhost";
}
