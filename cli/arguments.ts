import { InvalidArgumentError } from "commander";
import { SamovarError } from "../engine/errors.ts";

export const FORMATS = ["table", "csv", "json"] as const;
export type Format = typeof FORMATS[number];

export type Assignments = Record<string, string>;

/** The command line itself is wrong. */
export class UsageError extends SamovarError {
  constructor(message: string) {
    super("invalid_request", message);
  }
}

/** Adds one `NAME=VALUE` to those before it. */
export function assignment(text: string, earlier: Assignments | undefined): Assignments {
  const equals = text.indexOf("=");
  if (equals < 1) throw new InvalidArgumentError("Write NAME=VALUE.");
  return { ...earlier, [text.slice(0, equals)]: text.slice(equals + 1) };
}

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

/** Adds a site, spelt as browsers send it, to those before it. */
export function origin(text: string, earlier?: string[]): string[] {
  const url = URL.parse(text);
  if (!url || !["http:", "https:"].includes(url.protocol) || url.href !== `${url.origin}/` || text.includes("*")) {
    throw new InvalidArgumentError("Write one site, such as https://wall.example:8443, with no path or wildcard.");
  }
  return repeated(url.origin, earlier);
}

export function port(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("A port is from 0 to 65535.");
  return Number(text);
}

export function rowCount(text: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError("Write a whole number above 0.");
  return Number(text);
}

export function days(text: string): number {
  if (!/^\d{1,6}(\.\d+)?$/.test(text)) throw new InvalidArgumentError("Write a number of days, such as 30.");
  return Number(text);
}

/** Digits become a number. Other text stays as it is, to be read as a duration. */
export function windowLength(text: string): number | string {
  return /^\d{1,15}$/.test(text) ? Number(text) : text;
}

/** The URL that a server's routes are relative to, which behind a proxy may have a path. */
export function serverUrl(text: string): URL {
  const url = URL.parse(text);
  // Commander's own refusal would repeat the argument, and with it any password.
  if (!url || !["http:", "https:"].includes(url.protocol)) {
    throw new UsageError("--url takes a URL such as http://127.0.0.1:8080");
  }
  if (url.username || url.password) {
    throw new UsageError("--url takes no credentials; use --user and set SAMOVAR_PASSWORD");
  }
  return new URL(url.origin + url.pathname.replace(/\/?$/, "/"));
}
