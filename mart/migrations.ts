import type { Migration } from "kysely/migration";
import { quoted, SamovarError } from "../engine/errors.ts";
import { executions } from "./migrations/001_executions.ts";
import type { MartDatabase } from "./tables.ts";

/** A released migration never changes: add another. */
const MIGRATIONS: Record<string, Migration> = { "001_executions": executions };

/** Brings the mart up to date. One that already is needs no write lock. */
export async function migrate(database: MartDatabase): Promise<void> {
  const applied = await appliedMigrations(database);
  const unknown = applied.find((name) => !Object.hasOwn(MIGRATIONS, name));
  if (unknown !== undefined) {
    throw new SamovarError(
      "not_supported",
      `a newer version of Samovar wrote it (migration ${quoted(unknown)}); upgrade, or use another data folder`,
    );
  }
  if (applied.length === Object.keys(MIGRATIONS).length) return;

  const { Migrator } = await import("kysely/migration");
  await database.transaction().execute(async (db) => {
    const provider = { getMigrations: () => Promise.resolve(MIGRATIONS) };
    const { error } = await new Migrator({ db, provider }).migrateToLatest();
    if (error) throw error;
  });
}

async function appliedMigrations(database: MartDatabase): Promise<string[]> {
  const tables = await database.introspection.getTables({ withInternalKyselyTables: true });
  if (!tables.some(({ name }) => name === "kysely_migration")) return [];
  return (await database.selectFrom("kysely_migration").select("name").execute()).map(({ name }) => name);
}
