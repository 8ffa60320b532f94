import assert from "node:assert/strict";
import { closeSync, openSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { range } from "../../tests/support/project.ts";
import type { Group, Job, Started } from "./contender.ts";

/** A job, its messages, and how to tell that it was done right. */
export interface Workload {
  job(folder: string): Job;
  message(n: number): string;
  /** Gives a function that says how many messages are known to be done. */
  progress(started: Started, folder: string): () => number;
  /** Throws unless the output for this many messages is exactly right. */
  check(started: Started, folder: string, messages: number): void;
}

export const WINDOW = 10_000;

export function reading(n: number): { machine: string; line: string; temp: number; load: number; at: number } {
  const temp = n * 53 % 9973 / 100;
  return { machine: `m-${n * 613 % 1000}`, line: `line-${n % 12}`, temp, load: n % 97, at: 1.8e12 + n };
}

/** Throws unless these are the groups of the readings from one number up to another. */
export function checkGroups(groups: Group[], from: number, to: number): void {
  const passing = range(from, to).map(reading).filter(({ temp }) => temp > 20);
  const expected = Map.groupBy(passing, ({ machine }) => machine);
  assert.deepEqual(groups.map(([machine]) => machine).sort(), [...expected.keys()].sort());
  for (const [machine, count, average, max] of groups) {
    const temps = expected.get(machine)!.map(({ temp }) => temp);
    assert.deepEqual([count, max], [temps.length, Math.max(...temps)]);
    assert.ok(Math.abs(average * count - temps.reduce((sum, temp) => sum + temp)) < 1e-6);
  }
}

export const GROUPING: Workload = {
  job: () => ({ kind: "group", window: WINDOW }),
  message: (n) => JSON.stringify(reading(n)),
  progress: (started) => () => started.results.length * WINDOW,
  check({ results }, _folder, messages) {
    for (let from = 0; from < messages; from += WINDOW) checkGroups(results[from / WINDOW](), from, from + WINDOW);
  },
};

const outputIn = (folder: string): string => join(folder, "hot.jsonl");
/** Every 101 messages have each temperature from 0 to 100 once, so 50 of them pass. */
const climate = (n: number): { temperature: number; humidity: number } => ({
  temperature: n * 37 % 101,
  humidity: n * 7919 % 10_007 % 101,
});

export const FILTERING: Workload = {
  job: (folder) => ({ kind: "file", file: outputIn(folder) }),
  message: (n) => `{"temperature": ${climate(n).temperature}, "humidity" : ${climate(n).humidity}}`,
  progress(_started, folder) {
    const buffer = new Uint8Array(2 ** 20);
    let position = 0, lines = 0;
    return () => {
      // Opening it for nothing would wake a program that watches the folder.
      if ((statSync(outputIn(folder), { throwIfNoEntry: false })?.size ?? 0) > position) {
        const file = openSync(outputIn(folder), "r"), count = readSync(file, buffer, 0, buffer.length, position);
        closeSync(file);
        position += count;
        for (let at = 0; at < count; at++) if (buffer[at] === 0x0a) lines++;
      }
      return Math.floor(lines / 50) * 101;
    };
  },
  check(_started, folder, messages) {
    const expected = range(0, messages).map(climate).filter(({ temperature }) => temperature > 50);
    const lines = Deno.readTextFileSync(outputIn(folder)).split("\n", expected.length);
    assert.equal(lines.length, expected.length);
    lines.forEach((line, row) => {
      const { temperature, humidity } = JSON.parse(line);
      assert.ok(
        temperature === expected[row].temperature && humidity === expected[row].humidity,
        `Row ${row}: ${line}`,
      );
    });
  },
};
