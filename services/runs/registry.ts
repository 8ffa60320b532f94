import { quoted, SamovarError } from "../../engine/errors.ts";
import type { RunListener } from "../../engine/events.ts";
import type { Log } from "../../engine/log.ts";
import { withoutSecrets } from "../../engine/secrets.ts";
import type { Surroundings } from "../tables.ts";
import { RunLog } from "./run_log.ts";
import { type Controls, TrackedRun } from "./tracked_run.ts";

/** How many runs that have ended are kept. The mart has the rest. */
const KEPT_RUNS = 200;

/** What to start a run with, so that it is listed. */
export interface Tracking {
  readonly listener: RunListener;
  readonly log: Log;
  readonly started: Promise<TrackedRun>;
}

/** The jobs, transformations and streams that this server is running, and those that it ran last. */
export class RunRegistry {
  readonly #surroundings: Surroundings;
  readonly #directory: string;
  readonly #runs = new Set<TrackedRun>();
  readonly #ended: TrackedRun[] = [];

  constructor(surroundings: Surroundings, directory: string) {
    this.#surroundings = surroundings;
    this.#directory = directory;
  }

  /** The newest first. */
  get all(): TrackedRun[] {
    return [...this.#runs].reverse();
  }

  /** The run that has this id, or whose descendant has. */
  find(id: string): TrackedRun {
    const tracked = this.#runs.values().find((each) => each.has(id));
    if (tracked) return tracked;
    throw new SamovarError("not_found", `There is no run ${quoted(id)}; runs that ended long ago are only in the mart`);
  }

  /** `prefix` begins the run's lines in the server's log. */
  track(controls: Controls, prefix = ""): Tracking {
    const { clock, listener, log } = this.#surroundings;
    const lines = new RunLog(clock), started = Promise.withResolvers<TrackedRun>();
    let tracked: TrackedRun | undefined;
    const keep: Log = (level, text) => void (level !== "debug" && lines.add(level, withoutSecrets(text)));
    const write: Log = (level, text) => (keep(level, text), log(level, prefix + withoutSecrets(text)));
    // A stream tells the server's log of itself.
    const note = controls.isStream ? keep : write;
    return {
      started: started.promise,
      log: write,
      listener: (event) => {
        listener(event);
        if (!tracked && event.type === "started") {
          this.#runs.add(tracked = new TrackedRun(event.run, controls, lines, this.#directory));
          note("info", `Started by ${event.run.user}`);
          started.resolve(tracked);
        }
        tracked?.take(event);
        if (event.type !== "ended" || event.run.id !== tracked?.run.id) return;
        const { status, failure } = event.outcome;
        if (failure) note("error", `Failed: ${failure.message}`);
        else note("info", status === "stop" ? "Stopped" : "Finished");
        lines.end();
        if (this.#ended.push(tracked) > KEPT_RUNS) this.#runs.delete(this.#ended.shift()!);
      },
    };
  }
}
