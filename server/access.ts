import { SamovarError } from "../engine/errors.ts";
import type { Caller } from "../services/api.ts";
import { isAdmin, isOperator } from "../services/tables.ts";

interface Rule {
  /** Completes "This needs …". */
  readonly needs: string;
  allows(caller: Caller): boolean;
}

/** Who may call a route. Which services they then see is decided by the services. */
export const RULES = {
  "signed-in": { needs: "any credentials", allows: () => true },
  reader: { needs: "a user, or a token that may read", allows: ({ scope }) => !scope || scope.read.length > 0 },
  sender: { needs: "a user, or a token that may ingest", allows: ({ scope }) => !scope || scope.ingest.length > 0 },
  user: { needs: "a user, or a token that is not limited", allows: ({ scope }) => !scope },
  operations: { needs: "the role operations or admin", allows: isOperator },
  admin: { needs: "the role admin", allows: isAdmin },
} as const satisfies Record<string, Rule>;

export type Access = "public" | keyof typeof RULES;

export function requireAccess(access: keyof typeof RULES, caller: Caller): void {
  const { needs, allows }: Rule = RULES[access];
  if (!allows(caller)) throw new SamovarError("forbidden", `This needs ${needs}`);
}
