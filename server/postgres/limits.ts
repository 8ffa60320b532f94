const MIB = 1024 * 1024;

/** docs/postgresql.md states each of these. */
export const POSTGRES_LIMITS = {
  connections: 1000,
  /** Counted apart, so that strangers cannot take every connection. */
  startingConnections: 500,
  startupMs: 10_000,
  /** A message from a client that has not signed in. */
  startupMessageBytes: 10_000,
  messageBytes: 4 * MIB,
  statements: 2000,
  /** The SQL of all of a connection's prepared statements. */
  statementCharacters: 16 * MIB,
  portals: 32,
  savepoints: 1000,
  settings: 200,
  settingCharacters: 65_536,
  /** How long a query that has begun waits for a client that neither reads nor fetches its rows. */
  stalledMs: 10 * 60_000,
} as const;
