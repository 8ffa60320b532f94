import type { KettleStep } from "../../step.ts";

export const dummy: KettleStep = {
  ids: ["Dummy"],
  title: "Dummy (do nothing)",
  becomes: ["pass"],
  perRow: true,
  lower: (step) => step.input(),
};
