import assert from "node:assert/strict";
import type { startProcess } from "../../tests/support/project.ts";
import type { Group } from "../mqtt/contender.ts";
import { reading } from "../mqtt/workloads.ts";

/** In milliseconds of event time, in each of which one message is sent. */
export const SIZE = 300_000, EVERY = 60_000, LATENESS = 1000;
const START = Date.UTC(2024, 0), DISORDER = 500;

export interface Window {
  readonly end: number;
  readonly groups: Group[];
}

export interface Running {
  readonly process: ReturnType<typeof startProcess>;
  /** How many windows it has given whole. */
  count(): number;
  windows(): Window[];
}

/** A program that filters a topic's readings and groups them by machine, in sliding windows of event time. */
export interface KafkaContender {
  readonly name: string;
  /** It may fill `folder`, which is empty. */
  start(brokerPort: number, topic: string, folder: string): Running;
}

/** A little out of order, though never late. */
export function event(n: number): ReturnType<typeof reading> {
  return { ...reading(n), at: START + n + n * 7919 % DISORDER };
}

/** The first windows, worked out the plain way. */
export function expectedWindows(count: number): Window[] {
  const totals = Array.from({ length: count }, () => new Map<string, { n: number; sum: number; max: number }>());
  for (let n = 0; n < count * EVERY; n++) {
    const { machine, temp, at } = event(n), first = Math.floor((at - START) / EVERY);
    if (temp <= 20) continue;
    for (const window of totals.slice(first, first + SIZE / EVERY)) {
      const total = window.getOrInsert(machine, { n: 0, sum: 0, max: temp });
      total.n++;
      total.sum += temp;
      total.max = Math.max(total.max, temp);
    }
  }
  return totals.map((window, index) => ({
    end: START + (index + 1) * EVERY,
    groups: Array.from(window, ([machine, { n, sum, max }]) => [machine, n, sum / n, max]),
  }));
}

export function checkWindows(actual: readonly Window[], expected: readonly Window[]): void {
  const exact = ({ end, groups }: Window): unknown => [end, groups.map((group) => group.toSpliced(2, 1)).sort()];
  expected.forEach((window, index) => {
    assert.deepEqual(exact(actual[index]), exact(window));
    const averages = new Map(window.groups.map(([machine, , average]) => [machine, average]));
    for (const [machine, , average] of actual[index].groups) {
      assert.ok(Math.abs(average - averages.get(machine)!) < 1e-9);
    }
  });
}
