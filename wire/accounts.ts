/** The body of `POST /api/users`. */
export interface NewUserRequest {
  name: string;
  password: string;
  roles?: readonly string[];
}

export interface RoleJson {
  name: string;
  users: string[];
}

/** The body of `POST /api/tokens`. With `read` or `ingest`, the token may do that and nothing else. */
export interface NewTokenRequest {
  name: string;
  /** Whom it acts for. By default, the caller. */
  user?: string;
  read?: string[];
  ingest?: string[];
  /** A duration. By default, it lasts until it is revoked. */
  expiresIn?: string | number;
}

export interface TokenJson {
  id: string;
  name: string;
  user: string;
  read?: string[];
  ingest?: string[];
  createdAt: string;
  expiresAt?: string;
}

export interface NewTokenResponse extends TokenJson {
  /** Shown only this once. */
  token: string;
}
