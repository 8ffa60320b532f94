import { concealed, HIDDEN } from "./options.ts";
import { environmentValues } from "./variables.ts";

/** The source of a regular expression. */
export const SECRET_WORDS = "passw(?:or)?d|passphrase|passcode|pwd|secret|token|credential|authorization|cookie|" +
  "signature|(?:api|access|private|subscription)[-_]?key(?![-_]?id)";
const SECRET_NAME = new RegExp(`${SECRET_WORDS}|(?:^|[-_])(?:pass|pw)$`, "i");

/** Whether an option, a header or a variable of this name holds a secret. */
export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}

/** Each value read from the environment, also as SQL, JSON and a URL spell it. The longest is first. */
function spellings(): string[] {
  return [...environmentValues].flatMap((value) => [
    value,
    // A program's output is logged line by line.
    ...value.split(/[\r\n]+/).filter((line) => line.length > 5),
    value.replaceAll("'", "''"),
    JSON.stringify(value).slice(1, -1),
    encodeURIComponent(value.toWellFormed()),
  ]).sort((a, b) => b.length - a.length);
}

/** A message without what `${env:…}` gave, which a database or a server may have repeated. */
export function withoutSecrets(message: string): string {
  return spellings().reduce(concealed, message);
}

/** Also hides a short value wherever it is a whole word, for text that variables were pasted into. */
export function withoutAnySecret(text: string): string {
  return spellings().reduce(
    (rest, value) => rest.replace(new RegExp(`(?<!\\w)${RegExp.escape(value)}(?!\\w)`, "g"), HIDDEN),
    withoutSecrets(text),
  );
}
