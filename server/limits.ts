const MIB = 1024 * 1024;

/** docs/api.md and docs/accounts.md state each of these. */
export const LIMITS = {
  /** A request's body, or a client's WebSocket frame. */
  requestBytes: MIB,
  /** The body of a request to an `http-consumer`. */
  ingestBytes: 16 * MIB,
  retryAfterSeconds: 2,
  /** A result up to this long is sent whole; a longer one streams. */
  wholeResultCharacters: MIB,
  /** How long a streamed result waits for a client that has stopped reading. */
  stalledResponseMs: 60_000,
  sockets: 5000,
  /** Counted apart, so that strangers cannot take every socket. */
  anonymousSockets: 500,
  subscriptionsPerSocket: 100,
  /** Over all sockets. The rest wait their turn. */
  subscribingAtOnce: 128,
  backfillWindows: 10_000,
  /** A socket with more than this unsent is offered no windows. */
  bufferedBytes: MIB,
  authenticateMs: 10_000,
  /** A ping must be answered before the next is due, so a dead socket lasts at most twice this. */
  pingMs: 25_000,
  drainMs: 5000,
  sessionMs: 7 * 86_400_000,
  sessionsPerUser: 1000,
  signInLinkMs: 15 * 60_000,
  /** How soon open connections learn of a change to the accounts that another process made. */
  revocationMs: 250,
  nameCharacters: 63,
  labelCharacters: 200,
  passwordCharacters: { min: 8, max: 1000 },
  rolesPerUser: 200,
  tokensPerUser: 1000,
  namesPerToken: 200,
  tokenMs: 36_500 * 86_400_000,
} as const;
