import { userInfo } from "node:os";

/** The name under which this process's runs are recorded. */
export function localUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container's user often has no entry in the password file.
    return `uid ${Deno.uid()}`;
  }
}
