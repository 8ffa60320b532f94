import { type DictionaryColumn, dictionaryColumn, type Nulls } from "../../engine/column.ts";

const MAX_STRINGS = 250_000, MAX_CHARACTERS = 8_000_000;

/** A dictionary column between threads. Its codes count the strings in the order that they were sent. */
export interface SentCodes {
  readonly codes: ArrayBuffer;
  /** The strings that no earlier batch used. */
  readonly added: readonly string[];
  /** The count begins again, for another dictionary. */
  readonly isNew: boolean;
}

/** Sends one column's batches, with each string of its dictionary once, when a row first uses it. */
export class DictionarySender {
  #dictionary?: readonly string[];
  /** By the dictionary's code: the string's number plus 1, or 0 if it has not been sent. */
  #numbers: Int32Array = new Int32Array(0);
  #count = 0;

  send({ codes: own, dictionary, nulls }: DictionaryColumn): SentCodes {
    const isNew = dictionary !== this.#dictionary;
    if (isNew) [this.#dictionary, this.#numbers, this.#count] = [dictionary, new Int32Array(0), 0];
    const numbers = this.#numbers = withRoom(this.#numbers, dictionary.length);
    const codes = new Int32Array(own.length), added: string[] = [], before = this.#count;
    for (let row = 0; row < codes.length; row++) {
      if (!nulls?.[row]) codes[row] = (numbers[own[row]] ||= before + added.push(dictionary[own[row]])) - 1;
    }
    this.#count += added.length;
    return { codes: codes.buffer, added, isNew };
  }
}

/** One dictionary for a column, whichever thread its batches come from, so that later work can go by the codes. */
export class MergedDictionary {
  strings: string[] = [];
  #codes = new Map<string, number>();
  #characters = 0;

  /** Begins another if this one is full. The batches that have the old one keep it. */
  makeRoom(): void {
    if (this.strings.length < MAX_STRINGS && this.#characters < MAX_CHARACTERS) return;
    [this.strings, this.#codes, this.#characters] = [[], new Map(), 0];
  }

  codeOf(text: string): number {
    return this.#codes.getOrInsertComputed(text, () => {
      this.#characters += text.length;
      return this.strings.push(text) - 1;
    });
  }
}

/** Takes all that one `DictionarySender` sends, in order. */
export class DictionaryReceiver {
  #received: string[] = [];
  /** By the string's number: its code in `#strings` plus 1, or 0 if that is not known yet. */
  #codes: Int32Array = new Int32Array(0);
  #strings?: readonly string[];

  constructor(private readonly merged: MergedDictionary) {}

  receive({ codes: buffer, added, isNew }: SentCodes, nulls: Nulls): DictionaryColumn {
    const { merged } = this, received = this.#received = isNew ? [] : this.#received;
    for (const text of added) received.push(text);
    merged.makeRoom();
    if (isNew || this.#strings !== merged.strings) [this.#strings, this.#codes] = [merged.strings, new Int32Array(0)];
    const known = this.#codes = withRoom(this.#codes, received.length), codes = new Int32Array(buffer);
    for (let row = 0; row < codes.length; row++) {
      if (!nulls?.[row]) codes[row] = (known[codes[row]] ||= merged.codeOf(received[codes[row]]) + 1) - 1;
    }
    return dictionaryColumn(codes, merged.strings, nulls);
  }
}

function withRoom(array: Int32Array, length: number): Int32Array {
  if (array.length >= length) return array;
  const larger = new Int32Array(Math.max(length, 2 * array.length));
  larger.set(array);
  return larger;
}
