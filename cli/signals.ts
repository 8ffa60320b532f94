import { SamovarError } from "../engine/errors.ts";
import { tell } from "./terminal.ts";

/** Aborts at the first SIGINT or SIGTERM, so that the command can finish cleanly. A second one exits at once. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  const onSignal = (): void => {
    if (!controller.signal.aborted) return controller.abort(new SamovarError("cancelled", "Stopped by a signal"));
    tell("Exiting without finishing.");
    Deno.exit(1);
  };
  Deno.addSignalListener("SIGINT", onSignal);
  Deno.addSignalListener("SIGTERM", onSignal);
  return controller.signal;
}
