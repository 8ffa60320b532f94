import { type ErrorCode, SamovarError } from "./errors.ts";

/** An error as a string value, which can wait in a column until a `fail` expression reads it. */
export function failureText({ code, message }: Pick<SamovarError, "code" | "message">): string {
  return `${code}: ${message}`;
}

export function raiseFailure(text: string): never {
  const end = text.indexOf(": ");
  throw new SamovarError(text.slice(0, end) as ErrorCode, text.slice(end + 2));
}

export const TOO_MANY_ROWS = failureText({
  code: "invalid_value",
  message: "a subquery used as a value gave more than one row",
});
