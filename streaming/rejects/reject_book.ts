import { columnOf, valueAt } from "../../engine/column.ts";
import { decodeRecord, encodeRecord } from "../store/record.ts";
import { jsonFact, recordsOf, type Store, type Write } from "../store/store.ts";
import type { Reject } from "./reject.ts";

export const MAX_LISTED = 10_000;
const MAX_LISTED_BYTES = 64 * 2 ** 20;
/** A stream that has rejected this many messages in a row is rejecting everything. */
const STREAK = 10;

export interface ListedReject extends Reject {
  /** The services that missed it. */
  readonly services: readonly string[];
}

/** Rejects that were stored together. */
export interface Page {
  readonly number: number;
  readonly rejects: readonly ListedReject[];
}

interface Totals {
  /** By service, or under "" for none. */
  counts: Record<string, { rejected: number; late: number }>;
  /** The pages from this one on are stored even when they are no longer listed. */
  keptFrom?: number;
}

const bytesOf = ({ rejects }: Page): number => rejects.reduce((sum, { message }) => sum + message.length, 0);

/** A stream's rejects. The newest are listed, and while it rejects everything, all of them are kept for a replay. */
export class RejectBook {
  readonly #store: Store;
  readonly #shelf: string;
  readonly #keepBytes: number;
  #totals: Totals = { counts: {} };
  #listed: Page[] = [];
  #count = 0;
  #bytes = 0;
  #stored: { number: number; bytes: number }[] = [];
  #storedBytes = 0;
  #nextNumber = 1;
  #streak?: { count: number; from: number; reason: string };

  private constructor(store: Store, shelf: string, keepBytes: number) {
    this.#store = store;
    this.#shelf = shelf;
    this.#keepBytes = keepBytes;
  }

  static async open(store: Store, scope: string, keepBytes: number, earlier?: RejectBook): Promise<RejectBook> {
    const book = new RejectBook(store, `${scope}/rejects`, keepBytes);
    if (earlier && !store.durable) {
      [book.#totals, book.#nextNumber] = [earlier.#totals, earlier.#nextNumber];
      for (const page of earlier.#listed) book.#list(page);
      return book;
    }
    book.#totals = jsonFact(await store.facts(book.#shelf), "totals") ?? book.#totals;
    book.#stored = await store.index(book.#shelf);
    book.#storedBytes = book.#stored.reduce((sum, { bytes }) => sum + bytes, 0);
    book.#nextNumber = (book.#stored.at(-1)?.number ?? 0) + 1;
    let newest = 0;
    const older = book.#stored.findLast(({ bytes }) => (newest += bytes) > 2 * MAX_LISTED_BYTES);
    for await (const page of book.#storedPages(older && older.number - 1)) book.#list(page);
    return book;
  }

  get newest(): ListedReject[] {
    return this.#listed.flatMap(({ rejects }) => rejects).slice(-MAX_LISTED);
  }

  countsOf(service: string): { rejected: number; late: number } {
    return Object.hasOwn(this.#totals.counts, service) ? this.#totals.counts[service] : { rejected: 0, late: 0 };
  }

  /** Set while it rejects everything. */
  get trouble(): string | undefined {
    const streak = this.#streak;
    return streak && streak.count >= STREAK
      ? `Every message is being rejected; fix the cause and replay them. ${streak.reason}`
      : undefined;
  }

  /** The bytes on the disk, while they are being kept at any cost. */
  get keptBytes(): number {
    return this.trouble ? this.#storedBytes : 0;
  }

  /** Notes that this many messages in a row were rejected, whose rejects come with the next `add`. */
  failed(messages: number, { step, reason }: Reject): void {
    this.#streak ??= { count: 0, from: this.#nextNumber, reason: `Step "${step}": ${reason}` };
    if ((this.#streak.count += messages) >= STREAK) this.#totals.keptFrom ??= this.#streak.from;
  }

  succeeded(): void {
    this.#streak = undefined;
  }

  /** Lists the rejects, and gives what stores them. */
  add(rejects: readonly ListedReject[]): Write[] {
    if (rejects.length === 0) return [];
    for (const { services, reason } of rejects) {
      for (const service of services.length ? services : [""]) {
        const counts = this.countsOf(service);
        counts[reason.startsWith("late:") ? "late" : "rejected"]++;
        if (!Object.hasOwn(this.#totals.counts, service)) {
          this.#totals.counts = { ...this.#totals.counts, [service]: counts };
        }
      }
    }
    // Copies, so that a few bytes do not keep a whole batch alive.
    const page = {
      number: this.#nextNumber++,
      rejects: rejects.map((each) => ({ ...each, message: new Uint8Array(each.message) })),
    };
    this.#list(page);
    return this.#store.durable ? [this.#put(page), ...this.#tidy()] : [];
  }

  /** Every page that there is now, listed or only kept. */
  async *pages(): AsyncGenerator<Page> {
    const end = this.#nextNumber;
    await this.#store.write([]);
    for await (const page of this.#store.durable ? this.#storedPages() : [...this.#listed]) {
      if (page.number >= end) return;
      yield page;
    }
  }

  /** Leaves only these rejects on their page, and gives what stores that. */
  rewrite(page: Page): Write[] {
    const listed = this.#listed.map((each) => each.number === page.number ? page : each);
    [this.#listed, this.#count, this.#bytes] = [[], 0, 0];
    for (const each of listed) this.#list(each);
    return this.#store.durable ? [this.#put(page)] : [];
  }

  /** What was kept up to this page has been replayed. */
  release(number: number): void {
    if (this.#totals.keptFrom === undefined) return;
    this.#totals.keptFrom = this.trouble ? Math.max(this.#totals.keptFrom, number + 1) : undefined;
  }

  #list(page: Page): void {
    this.#listed.push(page);
    this.#count += page.rejects.length;
    this.#bytes += bytesOf(page);
    while (this.#listed.length > 1) {
      const [oldest] = this.#listed;
      if (
        oldest.rejects.length && this.#count - oldest.rejects.length < MAX_LISTED && this.#bytes <= MAX_LISTED_BYTES
      ) break;
      this.#count -= oldest.rejects.length;
      this.#bytes -= bytesOf(this.#listed.shift()!);
    }
  }

  #put({ number, rejects }: Page): Write {
    const about = rejects.map((reject) => ({ ...reject, message: undefined }));
    const messages = { length: rejects.length, columns: [columnOf("binary", rejects.map(({ message }) => message))] };
    const data = encodeRecord({ about, batches: [messages] });
    const known = number < (this.#stored.at(-1)?.number ?? 0) + 1 &&
      this.#stored.find((each) => each.number === number);
    if (known) {
      this.#storedBytes += data.length - known.bytes;
      known.bytes = data.length;
    } else if (number === this.#nextNumber - 1) {
      this.#stored.push({ number, bytes: data.length });
      this.#storedBytes += data.length;
    }
    return { put: this.#shelf, number, data };
  }

  /** Once the stream is well again, what was kept makes way rather than pause it. */
  #tidy(): Write[] {
    const { keptFrom = Infinity } = this.#totals, [{ number: firstListed }] = this.#listed;
    const mustGo = (number: number): boolean =>
      number < firstListed && (number < keptFrom || (!this.trouble && this.#storedBytes > this.#keepBytes));
    let upTo = 0;
    while (this.#stored.length && mustGo(this.#stored[0].number)) {
      upTo = this.#stored[0].number;
      this.#storedBytes -= this.#stored.shift()!.bytes;
    }
    return [{ drop: this.#shelf, upTo }, { set: this.#shelf, key: "totals", value: JSON.stringify(this.#totals) }];
  }

  async *#storedPages(after?: number): AsyncGenerator<Page> {
    for await (const { number, data } of recordsOf(this.#store, this.#shelf, after)) {
      const { about, batches: [{ columns: [messages] }] } = decodeRecord<Omit<ListedReject, "message">[]>(data);
      yield {
        number,
        rejects: about.map((reject, row) => ({ ...reject, message: valueAt(messages, row) as Uint8Array })),
      };
    }
  }
}
