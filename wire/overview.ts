import type { ServiceStatus } from "./http.ts";

/** How many rates are kept for each stream. */
export const RATE_SAMPLES = 60;

export interface ServiceOverview {
  name: string;
  /** `regular`, `streaming`, or `transformation` for a stream that publishes no service. */
  kind: string;
  status: ServiceStatus;
  reason?: string;
  /** Per second, oldest first: a service's rows, or a transformation's messages. Null where the stream was not there. */
  rates: (number | null)[];
  rejected?: number;
  lastError?: { reason: string; at: string };
}

export interface DefinitionErrorJson {
  message: string;
  /** Relative to the project. */
  file?: string;
  line?: number;
  column?: number;
}

/** The body of `GET /api/overview`. */
export interface OverviewResponse {
  services: ServiceOverview[];
  /** Only the roles `admin` and `operations` are given any. */
  problems: DefinitionErrorJson[];
}
