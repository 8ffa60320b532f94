import { type Figure, median, RUNS } from "../measure.ts";
import type { Contender } from "./contender.ts";
import { samovar } from "./samovar.ts";
import { type Trial, trial } from "./trial.ts";
import type { Workload } from "./workloads.ts";

/** How many messages are measured. A slower program gets fewer, so that each run takes a few seconds. */
export const MANY = 500_000, FEW = 100_000;

export interface Peer {
  /** Absent if it is not installed. */
  readonly contender?: Contender;
  readonly messages: number;
  /** The least that Samovar's rate may be, over this one's. */
  readonly target?: number;
}

export function describe(trials: readonly Trial[], messages: number): string {
  const of = (key: keyof Trial, unit = 1): number => Math.round(median(trials.map((each) => each[key])) / unit);
  return `${of("perCpuSecond", 1000)} thousand messages per CPU second (${of("perSecond", 1000)} thousand a second, ` +
    `peak ${of("peakMegabytes")} MB, ${messages / 1000} thousand messages)`;
}

/** Samovar's messages per CPU second over each peer's. Each run begins with a fifth as many messages to warm up. */
export async function compare(work: string, workload: Workload, peers: readonly Peer[]): Promise<Figure[]> {
  const all = [{ contender: samovar, messages: MANY }, ...peers].flatMap(({ contender, ...rest }: Peer) =>
    contender ? [{ ...rest, contender, trials: [] as Trial[] }] : []
  );
  for (let run = 0; run < RUNS; run++) {
    for (const { contender, messages, trials } of all) {
      trials.push(await trial(contender, { workload, warmUp: messages / 5, messages }));
    }
  }
  const [ours, ...others] = all, rate = (trials: Trial[]): number => median(trials.map((each) => each.perCpuSecond));
  return others.map(({ contender, messages, target, trials }) => {
    const ratio = rate(ours.trials) / rate(trials);
    return {
      name: `${work}, against ${contender.name}`,
      ratio,
      target: target ? `at least ${target}×` : "no target",
      met: ratio >= (target ?? 0),
      detail: `${describe(ours.trials, ours.messages)} against ${describe(trials, messages)}`,
    };
  });
}
