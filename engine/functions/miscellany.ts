import { SamovarError } from "../errors.ts";
import { type FunctionFamily, inline, plain } from "./declaration.ts";
import { charactersOf } from "./similarity.ts";

function levenshtein(one: string, other: string): number {
  const [from, to] = [charactersOf(one), charactersOf(other)];
  const costs = Int32Array.from({ length: to.length + 1 }, (_, j) => j);
  for (const character of from) {
    let diagonal = costs[0]++;
    for (let j = 1; j <= to.length; j++) {
      const replaced = diagonal + Number(character !== to[j - 1]);
      diagonal = costs[j];
      costs[j] = Math.min(replaced, diagonal + 1, costs[j - 1] + 1);
    }
  }
  return costs[to.length];
}

export const MISCELLANY: FunctionFamily = {
  levenshtein: {
    description:
      "How many characters must be added, removed or replaced to turn one text into another. Each may have 2,000.",
    overloads: [plain(["string", "string"], "integer", levenshtein)],
  },
  gen_random_uuid: {
    description: "A random UUID, of version 4.",
    volatile: true,
    overloads: [plain([], "string", () => crypto.randomUUID())],
  },
  error: {
    description:
      "Fails with this message, so that a step rejects the row: `CASE WHEN n < 0 THEN error('negative') ELSE TRUE END`.",
    // So that it is not worked out before a row gets there.
    volatile: true,
    overloads: [plain(["string"], "boolean", (message) => {
      throw new SamovarError("invalid_value", message);
    })],
  },
  not_null: {
    description: "The value as it is. For NULL it fails, so that a step rejects the row.",
    overloads: (["integer", "decimal", "number", "string", "boolean", "date", "timestamp", "binary"] as const).map((
      type,
    ) => ({
      ...inline([type], type, ([value], use) => `(${value} ?? ${use(refuseNull)}())`),
      acceptsNull: true,
    })),
  },
};

function refuseNull(): never {
  throw new SamovarError("invalid_value", "A value that is needed is NULL");
}
