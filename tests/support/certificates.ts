import { execFileSync } from "node:child_process";
import { tempProject } from "./project.ts";

/** PEM files: a private `ca`, a `server` certificate for loopback, a `client` one, and an unrelated `stranger` authority. */
export function certificates() {
  const folder = tempProject();
  const make = (name: string, ...more: string[]) => {
    const files = ["-keyout", `${name}.key`, "-out", `${name}.crt`];
    const args = [
      "req",
      "-x509",
      "-newkey",
      "rsa:2048",
      "-nodes",
      "-days",
      "2",
      "-subj",
      `/CN=${name}`,
      ...files,
      ...more,
    ];
    execFileSync("openssl", args, { cwd: folder.directory, stdio: "ignore" });
    Deno.chmodSync(folder.path(`${name}.key`), 0o644);
    return { cert: folder.path(`${name}.crt`), key: folder.path(`${name}.key`) };
  };
  // Brokers give up root before they read these.
  Deno.chmodSync(folder.directory, 0o755);
  const leaf = ["-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "basicConstraints=critical,CA:FALSE"];
  return {
    ...folder,
    ca: make("ca").cert,
    stranger: make("stranger").cert,
    server: make("server", ...leaf, "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"),
    client: make("client", ...leaf),
  };
}
