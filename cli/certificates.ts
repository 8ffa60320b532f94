import { createPrivateKey, X509Certificate } from "node:crypto";
import { messageOf, SamovarError } from "../engine/errors.ts";
import type { Log } from "../engine/log.ts";
import type { Exposure } from "../services/exposure.ts";
import { UsageError } from "./arguments.ts";

export interface TlsOptions {
  tlsCert?: string;
  tlsKey?: string;
}

/** A server's certificate and key, checked now so that no client has to find the fault. */
export function readServerTls({ tlsCert, tlsKey }: TlsOptions, log: Log): Exposure["tls"] {
  if (tlsCert === undefined && tlsKey === undefined) return undefined;
  if (tlsCert === undefined || tlsKey === undefined) throw new UsageError("--tls-cert and --tls-key go together");
  const [cert, certificate] = readCertificate("--tls-cert", tlsCert);
  const [key, privateKey] = readPem("--tls-key", tlsKey, "private key without a passphrase", createPrivateKey);
  if (!certificate.checkPrivateKey(privateKey)) {
    throw new SamovarError("invalid_request", `${tlsKey} is not the key of the first certificate in ${tlsCert}`);
  }
  if (Date.parse(certificate.validTo) < Date.now()) log("warn", `${tlsCert} expired on ${certificate.validTo}`);
  return { cert, key };
}

export function readCertificate(option: string, file: string): [text: string, first: X509Certificate] {
  return readPem(option, file, "certificate", (text) => new X509Certificate(text));
}

function readPem<T>(option: string, file: string, what: string, parse: (text: string) => T): [string, T] {
  let text: string;
  try {
    text = new TextDecoder().decode(Deno.readFileSync(file));
  } catch (cause) {
    throw new SamovarError("invalid_request", `Cannot read ${option} ${file}: ${messageOf(cause)}`, { cause });
  }
  try {
    return [text, parse(text)];
  } catch (cause) {
    throw new SamovarError("invalid_request", `${option} ${file} holds no ${what} in PEM form`, { cause });
  }
}
