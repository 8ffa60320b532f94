import type { SamovarError } from "../engine/errors.ts";

/** Where a viewer begins. By default, with the latest closed window. */
export interface Start {
  /** With every window after this cursor. */
  readonly after?: string;
  /** Without a cursor: up to this many retained windows earlier. */
  readonly backfill?: number;
}

/** Whoever a feed sends its frames to. */
export interface Viewer {
  /**
   * Takes a `window` or `gap` frame as UTF-8 JSON, the same bytes for every viewer of the feed. A viewer that is too
   * far behind returns false instead, and the feed owes it a `gap`.
   */
  offer(frame: Uint8Array): boolean;
  /** The feed has ended, and sends nothing more. */
  fail(error: SamovarError): void;
}
