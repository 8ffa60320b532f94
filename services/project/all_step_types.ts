// Importing this loads every step, so a server does that only on demand.
import { stepTypesOf } from "./step_types.ts";

export const ALL_STEP_TYPES = await stepTypesOf();
