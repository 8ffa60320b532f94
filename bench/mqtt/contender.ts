import { setTimeout as sleep } from "node:timers/promises";
import type { startProcess } from "../../tests/support/project.ts";

export const TOPIC = "plant/a";

/** Filter readings and group them by machine, with a result for each `window` messages. */
export interface GroupJob {
  readonly kind: "group";
  readonly window: number;
}

/** eKuiper's published benchmark: write the messages whose temperature is above 50 to a file, one on each line. */
export interface FileJob {
  readonly kind: "file";
  readonly file: string;
}

export type Job = GroupJob | FileJob;
export type Group = [machine: string, count: number, average: number, max: number];

export interface Started {
  readonly process: ReturnType<typeof startProcess>;
  /** A group job's results so far. */
  readonly results: readonly (() => Group[])[];
  /** Where it serves them. */
  readonly url?: string;
  /** Resolves once none of them can be missed. */
  readonly watching: Promise<void>;
}

/** A program that does the jobs, from messages at QoS 1. */
export interface Contender {
  readonly name: string;
  /** It may fill `folder`, which is empty. */
  start(job: Job, brokerPort: number, folder: string): Started;
}

interface ViewerOptions {
  readonly url: string;
  readonly headers?: Record<string, string>;
  readonly greeting?: object;
  isResult?(frame: string): boolean;
  groupsOf(frame: string): Group[];
}

/** Connects as soon as the process listens. Frames are read only afterwards, to leave the cores to what is measured. */
export function withViewer(process: Started["process"], options: ViewerOptions): Started {
  const { url, headers, greeting, isResult = () => true, groupsOf } = options;
  const results: (() => Group[])[] = [];
  const attempt = (): Promise<boolean> =>
    new Promise((resolve) => {
      const socket = new WebSocket(url, { headers });
      socket.onopen = () => greeting ? socket.send(JSON.stringify(greeting)) : resolve(true);
      socket.onclose = () => resolve(false);
      socket.onmessage = ({ data }) => {
        if (isResult(data)) results.push(() => groupsOf(data));
        resolve(true);
      };
    });
  let exited = false;
  process.exited.then(() => exited = true);
  const watching = (async () => {
    while (!exited && !await attempt()) await sleep(5);
  })();
  return { process, results, url, watching };
}

export function withoutViewer(process: Started["process"]): Started {
  return { process, results: [], watching: Promise.resolve() };
}
