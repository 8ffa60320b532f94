import { quoted, SamovarError } from "../../engine/errors.ts";
import { LIMITS } from "../limits.ts";

/** It has to pass through Basic credentials, a URL's path and a PostgreSQL start-up message. */
export function checkUserName(name: string): void {
  if (/^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.@+-]*$/u.test(name) && name.length <= LIMITS.nameCharacters) return;
  throw new SamovarError(
    "invalid_request",
    `A user's name is 1 to ${LIMITS.nameCharacters} letters, digits and _ . @ + -, beginning with a letter, digit ` +
      `or _; ${quoted(name)} is not`,
  );
}

/** For a role, a token, or something that a token names. */
export function checkLabel(what: string, label: string): void {
  if (label === label.trim() && /^(?!\.+$)\P{C}+$/u.test(label) && label.length <= LIMITS.labelCharacters) return;
  throw new SamovarError(
    "invalid_request",
    `The name of ${what} is 1 to ${LIMITS.labelCharacters} visible characters, with no space at either end; ` +
      `${quoted(label)} is not`,
  );
}
