import { TYPE_NAMES } from "../../wire/values.ts";
import type { Signature } from "../functions/declaration.ts";
import type { Type } from "../types.ts";

export interface WindowDeclaration {
  readonly description: string;
  readonly overloads: readonly Signature[];
}

function ranking(description: string, returns: Type): WindowDeclaration {
  return { description, overloads: [{ parameters: [], returns }] };
}

/** A function that returns its first operand as it is in another row. */
function picking(description: string, forms: (type: Type) => Type[][]): WindowDeclaration {
  const overloads = TYPE_NAMES.flatMap((type) => forms(type).map((parameters) => ({ parameters, returns: type })));
  return { description, overloads };
}

const shifted = (type: Type): Type[][] => [[type], [type, "integer"], [type, "integer", type]];

/** The functions that need OVER. Any aggregate may take it too. */
export const WINDOW_FUNCTIONS: ReadonlyMap<string, WindowDeclaration> = new Map(Object.entries({
  row_number: ranking("The row's position in its partition, from 1.", "integer"),
  rank: ranking("The position of the row's first peer, so ties leave gaps.", "integer"),
  dense_rank: ranking("The rank without gaps.", "integer"),
  percent_rank: ranking("(rank - 1) / (rows in the partition - 1).", "number"),
  cume_dist: ranking("The share of the partition up to the row's last peer.", "number"),
  ntile: {
    description: "Which of so many equal buckets the row falls in, from 1.",
    overloads: [{ parameters: ["integer"], returns: "integer" } satisfies Signature],
  },
  lag: picking("The value so many rows earlier (1 by default), or else the third operand or NULL.", shifted),
  lead: picking("The value so many rows later (1 by default), or else the third operand or NULL.", shifted),
  first_value: picking("The value in the frame's first row.", (type) => [[type]]),
  last_value: picking("The value in the frame's last row.", (type) => [[type]]),
  nth_value: picking("The value in the frame's nth row, from 1.", (type) => [[type, "integer"]]),
}));

/** Empty for an aggregate or an unknown name. */
export function windowOverloadsOf(name: string): readonly Signature[] {
  return WINDOW_FUNCTIONS.get(name)?.overloads ?? [];
}
