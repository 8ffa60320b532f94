import { readFileSync } from "node:fs";
import { isIP } from "node:net";
import * as z from "zod";
import { messageOf, SamovarError } from "../engine/errors.ts";

/** The `tls` option of every broker. In a named connection its paths are relative to `samovar.yaml`. */
export const tlsOption = z.strictObject({
  ca: z.string().optional().describe("A PEM file of the authorities to trust, in place of the public ones."),
  cert: z.string().optional().describe("A PEM file with the client's certificate."),
  key: z.string().optional().describe("A PEM file with its private key."),
}).refine(({ cert, key }) => (cert === undefined) === (key === undefined), "cert and key go together")
  .optional().describe("TLS with a private authority or a client certificate. Giving it turns TLS on.");

export type TlsFiles = NonNullable<z.output<typeof tlsOption>>;

export function withResolvedPaths(tls: TlsFiles, resolvePath: (path: string) => string): TlsFiles {
  return Object.fromEntries(Object.entries(tls).map(([name, path]) => [name, resolvePath(path)]));
}

/** Options for `node:tls`. The files are read for each connection, so that a renewed certificate needs no restart. */
export function tlsSettings(tls: TlsFiles, host: string): TlsFiles & { servername?: string } {
  const read = ([name, path]: [string, string]): [string, string] => {
    try {
      return [name, readFileSync(path, "utf8")];
    } catch (cause) {
      throw new SamovarError("unavailable", `Cannot read tls.${name}: ${messageOf(cause)}`, { cause });
    }
  };
  return { ...Object.fromEntries(Object.entries(tls).map(read)), servername: isIP(host) ? undefined : host };
}
