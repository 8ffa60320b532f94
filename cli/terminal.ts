import { type Log, LOG_LEVELS, type LogLevel } from "../engine/log.ts";

/** Whoever was reading stdout has gone, as `head` does. */
export class OutputClosed extends Error {}

/** Control characters, and those that reorder the text around them. */
const CONTROLS = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;
const SHORT_ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

const encoder = new TextEncoder();

/** The text as one line that cannot drive a terminal. The escapes are those of JSON. */
export function printable(text: string): string {
  return text.replace(
    CONTROLS,
    (char) => SHORT_ESCAPES[char] ?? `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

function printableLines(lines: readonly string[]): string {
  return lines.map((line) => `${printable(line)}\n`).join("");
}

/** Writes a result to stdout, at the reader's pace. Files and pipes get the exact text. */
export async function print(text: string): Promise<void> {
  if (hasStatusLine && Deno.stdout.isTerminal()) setStatusLine("");
  let bytes = encoder.encode(Deno.stdout.isTerminal() ? text.split(/\r?\n/).map(printable).join("\n") : text);
  try {
    while (bytes.length > 0) bytes = bytes.subarray(await Deno.stdout.write(bytes));
  } catch (error) {
    throw error instanceof Deno.errors.BrokenPipe ? new OutputClosed() : error;
  }
}

export function printLines(lines: readonly string[]): Promise<void> {
  return print(printableLines(lines));
}

/** For output that must not change the outcome: a reader who has gone is no failure. */
export function ignoreClosedOutput(error: unknown): void {
  if (!(error instanceof OutputClosed)) throw error;
}

export const LOG_FORMATS = ["text", "json"] as const;

let logsJson = false;

/** With `json`, everything on stderr is a JSON object on a line of its own. */
export function setLogFormat(format: typeof LOG_FORMATS[number]): void {
  logsJson = format === "json";
}

/** Writes lines to stderr, whatever the log level. */
export function tell(...lines: string[]): void {
  report("info", lines);
}

export function tellFailure(...lines: string[]): void {
  report("error", lines);
}

function report(level: LogLevel, lines: readonly string[]): void {
  writeStderr(logsJson ? [JSON.stringify({ time: new Date(), level, message: lines.join("\n") })] : lines);
}

function writeStderr(lines: readonly string[]): void {
  writeText(printableLines(lines));
}

const CLEAR_LINE = "\r\x1b[K";
let hasStatusLine = false;

/** Shows a line on the terminal that is stderr, until anything else is written. */
export function setStatusLine(text: string): void {
  if (logsJson) return;
  const line = printable(text).slice(0, (Deno.consoleSize().columns || 80) - 1);
  writeText(line);
  hasStatusLine = line !== "";
}

function writeText(text: string): void {
  let bytes = encoder.encode((hasStatusLine ? CLEAR_LINE : "") + text);
  hasStatusLine = false;
  try {
    while (bytes.length > 0) bytes = bytes.subarray(Deno.stderr.writeSync(bytes));
  } catch {
    // A log that cannot be written must not stop the work, and there is nowhere left to say so.
  }
}

export function stderrLog(threshold: () => LogLevel): Log {
  return (level, message) => {
    if (LOG_LEVELS.indexOf(level) > LOG_LEVELS.indexOf(threshold())) return;
    report(level, [logsJson ? message : `${new Date().toISOString()} ${level.padEnd(5)} ${message}`]);
  };
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
