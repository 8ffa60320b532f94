export const LOG_LEVELS = ["error", "warn", "info", "debug"] as const;
export type LogLevel = typeof LOG_LEVELS[number];

/** Takes one line for the log. A message must hold no secret. */
export type Log = (level: LogLevel, message: string) => void;
