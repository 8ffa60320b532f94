import type { Clock } from "../../engine/clock.ts";
import { SamovarError } from "../../engine/errors.ts";
import {
  BROKER_KINDS,
  type BrokersResponse,
  type NewStreamRequest,
  type SampleResponse,
  type StreamSource,
} from "../../wire/sampling.ts";
import type { Caller } from "../api.ts";
import type { Files } from "../editing/project_files.ts";
import type { Project } from "../project/project.ts";
import { isAdmin } from "../tables.ts";
import { propose } from "./propose.ts";
import { takeSample } from "./sample.ts";
import { refusal } from "./source.ts";
import { streamFile } from "./stream_file.ts";

interface NewStreamsOptions {
  readonly clock: Clock;
  readonly files: Files;
  project(): Project;
}

/** Takes an administrator from a broker's topic to a streaming service. */
export class NewStreams {
  readonly #options: NewStreamsOptions;

  constructor(options: NewStreamsOptions) {
    this.#options = options;
  }

  /** The project's connections to brokers, leaving out any whose settings are wrong. */
  brokers(caller: Caller): BrokersResponse {
    requireAdmin(caller);
    const connections = [...this.#options.project().settings.connections].flatMap(([name, connection]) => {
      try {
        return BROKER_KINDS.filter((kind) => kind === connection().type).map((kind) => ({ name, kind }));
      } catch {
        return [];
      }
    });
    return { connections };
  }

  async sample(source: StreamSource, caller: Caller, signal: AbortSignal): Promise<SampleResponse> {
    requireAdmin(caller);
    const { clock, project } = this.#options;
    return propose(await takeSample(project(), source, { clock, signal }), source);
  }

  /** Resolves once the server has loaded the new file. */
  async create(request: NewStreamRequest, caller: Caller): Promise<{ path: string }> {
    requireAdmin(caller);
    const draft = { path: `${request.name}.yaml`, text: streamFile(request) }, { files } = this.#options;
    // Saving would name lines of a text that the caller has never seen.
    const problems = (await files.check(draft, caller)).problems.filter(({ path }) => path === draft.path);
    if (problems.length > 0) throw refusal(problems.map(({ message }) => message).join("\n"));
    await files.save({ ...draft, revision: null }, caller);
    return { path: draft.path };
  }
}

function requireAdmin(caller: Caller): void {
  if (!isAdmin(caller)) throw new SamovarError("forbidden", "A new stream needs the role admin");
}
