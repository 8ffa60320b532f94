/**
 * One change to the store. A shelf is a queue of numbered records, and a scope is a set of named facts. A record that
 * holds a range of numbered things has the number after its last. Its data may be given in parts.
 */
export type Write<Data = Uint8Array | readonly Uint8Array[]> =
  | { readonly put: string; readonly number: number; readonly data: Data }
  /** Removes the shelf's records up to and including this number. */
  | { readonly drop: string; readonly upTo: number }
  | { readonly set: string; readonly key: string; readonly value: string | Uint8Array | null }
  /** Removes the shelves and scopes of this name and those below it, such as `a/b` for `a`. */
  | { readonly forget: string };

export interface StoredRecord {
  readonly number: number;
  readonly data: Uint8Array;
}

/** Where streams keep what must survive a crash. */
export interface Store {
  /** False for one that keeps nothing. */
  readonly durable: boolean;
  /** Why intake should pause, while the disk is nearly full. */
  readonly shortage?: string;
  /**
   * Makes all the changes or none, and resolves once they are on the disk. Writes happen in the order of the calls.
   * One with `patience` may wait that many milliseconds to share another's sync.
   */
  write(writes: readonly Write[], options?: { patience?: number }): Promise<void>;
  /** The records after this number, in order: at least one if there is any, and up to about `maxBytes`. */
  read(shelf: string, after: number, maxBytes: number): Promise<StoredRecord[]>;
  /** The number and size of each record. */
  index(shelf: string): Promise<{ number: number; bytes: number }[]>;
  facts(scope: string): Promise<Map<string, string | Uint8Array>>;
  /** The scopes whose names start with this. */
  scopes(prefix: string): Promise<string[]>;
}

/** For `durability: memory`, and for readers that must leave nothing behind. */
export const NO_STORE: Store = {
  durable: false,
  write: () => Promise.resolve(),
  read: () => Promise.resolve([]),
  index: () => Promise.resolve([]),
  facts: () => Promise.resolve(new Map()),
  scopes: () => Promise.resolve([]),
};

/** A shelf's or scope's name, from parts that may hold any character. */
export function storeName(...parts: string[]): string {
  return parts.map((part) => encodeURIComponent(part.toWellFormed())).join("/");
}

export async function* recordsOf(store: Store, shelf: string, after = -1): AsyncGenerator<StoredRecord> {
  for (let records; (records = await store.read(shelf, after, 8 * 2 ** 20)).length; after = records.at(-1)!.number) {
    yield* records;
  }
}

export function jsonFact<T>(facts: ReadonlyMap<string, string | Uint8Array>, key: string): T | undefined {
  const text = facts.get(key);
  return typeof text === "string" ? JSON.parse(text) : undefined;
}
