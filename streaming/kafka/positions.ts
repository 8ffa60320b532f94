// How a consumer's place is stored. An offset holds only for one cluster and one life of a topic, but in any group.
import type { Position } from "../../engine/endless_step.ts";
import type { Topic } from "./cluster.ts";
import { type Cursor, nameOf } from "./requests.ts";

type Stored = ReadonlyMap<string, string>;

export class Positions {
  constructor(readonly clusterId: string) {}

  /** Where these cursors stand. */
  of(...cursors: readonly Cursor[]): Position {
    return Object.fromEntries(cursors.map((cursor) => [this.#key(nameOf(cursor)), `${cursor.topicId} ${cursor.next}`]));
  }

  offsetIn(stored: Stored, cursor: Cursor): number | undefined {
    return this.#number(stored, nameOf(cursor), cursor.topicId);
  }

  /** Notes how many partitions each topic had when it was first seen, none if it was missing. */
  firstSight(stored: Stored, topics: readonly Topic[]): Position {
    const unseen = topics.filter(({ name, unreadable }) => !unreadable && !stored.has(this.#key(name)));
    return Object.fromEntries(unseen.map(({ name, id, leaders }) => [this.#key(name), `${id} ${leaders.length}`]));
  }

  /** Whether a partition came into being after that, so that all its records are new. */
  isNew(stored: Stored, { topic, topicId, partition }: Cursor): boolean {
    return stored.has(this.#key(topic)) && partition >= (this.#number(stored, topic, topicId) ?? 0);
  }

  #key(name: string): string {
    return `${this.clusterId} ${name}`;
  }

  #number(stored: Stored, name: string, topicId: string): number | undefined {
    const [id, number] = stored.get(this.#key(name))?.split(" ") ?? [];
    // A cluster that is upgraded gives ids to topics that had none.
    return id === topicId || id === "" ? Number(number) : undefined;
  }
}
