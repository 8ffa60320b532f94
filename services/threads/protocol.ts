import { type ErrorCode, messageOf, type Place, SamovarError } from "../../engine/errors.ts";
import type { StepReport } from "../../engine/events.ts";
import type { LogLevel } from "../../engine/log.ts";
import type { RejectedRows, RunOptions } from "../../engine/runner/run.ts";
import type { Recipe } from "./recipe.ts";
import type { SentBatch } from "./transfer.ts";

/** What the main thread tells a worker. An `id` is that of a recipe or of a run. */
export type Order =
  | { readonly kind: "prepare"; readonly id: number; readonly recipe: Recipe }
  | { readonly kind: "forget"; readonly id: number }
  | RunOrder
  | RunNotice & { readonly id: number };

export interface RunOrder extends Pick<RunOptions, "only" | "wanted"> {
  readonly kind: "run";
  readonly id: number;
  readonly recipe: number;
  readonly now: number;
  readonly parentRows: readonly SentBatch[];
  readonly sinks: readonly string[];
  readonly takesRejected: boolean;
  readonly memoryLimit?: number;
}

export type RunNotice =
  /** A sink is done with one of its batches. */
  | { readonly kind: "taken"; readonly step: string; readonly enough: boolean }
  /** The budgets above the run's own have no room for what it holds. */
  | { readonly kind: "full"; readonly error: SentError }
  | { readonly kind: "cancel" };

/** What a worker answers. A recipe has only `ended`, once it is prepared or cannot be. */
export type Answer =
  | { readonly kind: "rows"; readonly step: string; readonly rows: SentBatch }
  | { readonly kind: "rejected"; readonly rows: SentBatch } & Omit<RejectedRows, "rows">
  | { readonly kind: "log"; readonly level: LogLevel; readonly message: string }
  | { readonly kind: "holding"; readonly bytes: number }
  | { readonly kind: "progress"; readonly steps: readonly StepReport[] }
  | Ended;

export interface Ended {
  readonly kind: "ended";
  readonly steps: readonly StepReport[];
  readonly failure?: { readonly step?: string; readonly error: SentError };
}

export interface SentError {
  readonly message: string;
  /** Absent for a bug. */
  readonly code?: ErrorCode;
  readonly place?: Place;
}

export function sentError(error: unknown): SentError {
  const message = messageOf(error);
  return error instanceof SamovarError ? { message, code: error.code, place: error.place } : { message };
}

export function receivedError({ message, code, place }: SentError): Error {
  return code ? new SamovarError(code, message, { place }) : new Error(message);
}
