import { type ErrorCode, type Place, SamovarError } from "../engine/errors.ts";

/** A stretch of the SQL text, as offsets. Lines and columns are worked out only for an error. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** The SQL text, which places errors. */
export class Source {
  constructor(readonly text: string) {}

  error(code: ErrorCode, message: string, at: Span): SamovarError {
    return new SamovarError(code, message, { place: this.#place(at.start) });
  }

  unsupported(feature: string, at: Span): SamovarError {
    return this.error("not_supported", `${feature} is not supported`, at);
  }

  /** Runs engine code, giving its errors a place. */
  placing<T>(at: Span, action: () => T): T {
    try {
      return action();
    } catch (error) {
      throw error instanceof SamovarError && !error.place ? this.error(error.code, error.message, at) : error;
    }
  }

  slice({ start, end }: Span): string {
    return this.text.slice(start, end);
  }

  #place(offset: number): Place {
    const lines = this.text.slice(0, offset).split(/\r\n?|\n/);
    return { line: lines.length, column: lines[lines.length - 1].length + 1 };
  }
}
