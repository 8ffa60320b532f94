import * as z from "zod";
import { defineEntry } from "../../engine/jobs/entry.ts";

export const success = defineEntry({
  type: "success",
  description: "Does nothing, and succeeds. It ends a `failure` hop that needs no other answer, or is a place for " +
    "branches to part or meet. It does not undo another branch's failure.",
  example: `name: done
type: success`,
  options: z.strictObject({}),
  run: () => {},
});
