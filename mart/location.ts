import { join } from "node:path";
import type { Connection } from "../engine/step.ts";
import { Client } from "../steps/database/client.ts";
import { postgres } from "../steps/database/postgres.ts";
import { sqlite } from "../steps/database/sqlite.ts";

/** The database that holds the mart. Only PostgreSQL has a schema. */
export interface Location {
  readonly client: Client;
  readonly schema?: string;
}

export interface SharedMart {
  readonly name: string;
  readonly schema: string;
  /** Throws if the connection's settings are wrong. */
  connection(): Connection;
}

export function locationOf(dataDirectory: string, shared?: SharedMart): Location {
  if (!shared) return { client: new Client("mart", sqlite, join(dataDirectory, "mart.db"), "UTC") };
  return { client: new Client(shared.name, postgres, String(shared.connection().url), "UTC"), schema: shared.schema };
}
