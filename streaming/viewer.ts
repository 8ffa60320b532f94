import type { SamovarError } from "../engine/errors.ts";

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
