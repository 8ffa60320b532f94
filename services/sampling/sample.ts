import { type Batch, rowsOf } from "../../engine/batch.ts";
import { type Clock, sleep } from "../../engine/clock.ts";
import type { Locate, TransformationDefinition } from "../../engine/definition.ts";
import { SamovarError } from "../../engine/errors.ts";
import { problemsOf } from "../../engine/problems.ts";
import { withoutSecrets } from "../../engine/secrets.ts";
import type { EndlessStep } from "../../engine/endless_step.ts";
import { fieldIndex } from "../../engine/types.ts";
import type { StreamSource } from "../../wire/sampling.ts";
import { passingIdentity } from "../identity.ts";
import type { Project } from "../project/project.ts";
import { BROKERS, consumerOf, refusal } from "./source.ts";

export const SAMPLE_LIMITS = { waitMs: 15_000, afterFirstMs: 2000, messages: 100, characters: 2 ** 21 };

export interface Message {
  readonly topic: string;
  readonly text: string;
}

export interface Sample {
  readonly messages: Message[];
  /** How many were not text, or were too large. */
  unreadable: number;
}

/** Listens for a short while, under an identity that takes nothing from other readers and leaves nothing behind. */
export async function takeSample(
  project: Project,
  source: StreamSource,
  { clock, signal }: { clock: Clock; signal: AbortSignal },
): Promise<Sample> {
  const consumer = await prepare(project, source), sample: Sample = { messages: [], unreadable: 0 };
  const [topicAt, textAt] = [BROKERS[source.kind].origin, "message"].map((name) => fieldIndex(consumer.fields, name));
  const enough = new AbortController(), over = AbortSignal.any([signal, enough.signal]);
  let room = SAMPLE_LIMITS.characters, trouble: string | undefined, subscribed = false;

  function keep(batch: Batch): void {
    for (const row of rowsOf(batch)) {
      const text = String(row[textAt] ?? "");
      if (text.length > SAMPLE_LIMITS.characters) sample.unreadable++;
      else if (text.length > room) return enough.abort();
      else if (text !== "") {
        room -= text.length;
        const count = sample.messages.push({ topic: String(row[topicAt] ?? ""), text });
        if (count === 1) sleep(clock, SAMPLE_LIMITS.afterFirstMs, over).then(() => enough.abort());
        if (count === SAMPLE_LIMITS.messages) return enough.abort();
      }
    }
  }

  const reader = await consumer.open({
    clock,
    log: () => {},
    identity: passingIdentity(),
    position: new Map(),
    accept({ messages, refused }) {
      if (!over.aborted) {
        sample.unreadable += refused?.rows.length ?? 0;
        if (messages) keep(messages);
        if (sample.unreadable >= SAMPLE_LIMITS.messages) enough.abort();
      }
      return Promise.resolve();
    },
    room: () => undefined,
    reading: () => {},
    report(status, reason) {
      if (status === "running") return void (subscribed = true);
      trouble = reason;
      enough.abort();
    },
  });
  await sleep(clock, SAMPLE_LIMITS.waitMs, over);
  enough.abort();
  await reader.close();
  if (sample.messages.length > 0 || (subscribed && trouble === undefined)) return sample;
  throw new SamovarError("unavailable", withoutSecrets(trouble ?? "The broker did not answer in time"));
}

async function prepare(project: Project, source: StreamSource): Promise<EndlessStep["endless"]> {
  const { type, ...options } = consumerOf(source), file = `${project.directory}/sample.yaml`;
  const locate: Locate = () => ({ file, line: 1, column: 1 });
  const definition: TransformationDefinition = {
    kind: "transformation",
    name: "sample",
    file,
    revision: "",
    parameters: {},
    steps: [{ name: "messages", type, options, locate }],
    services: [],
    locate,
  };
  // There is no such file, so its place would mislead.
  const { steps } = await project.compile(definition).catch((error) => {
    throw refusal(problemsOf(error).map(({ message }) => message).join("; "));
  });
  return (steps[0].prepared as EndlessStep).endless;
}
