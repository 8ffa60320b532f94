import assert from "node:assert/strict";
import { type Batch, rowsOf, sliceBatch } from "../../engine/batch.ts";
import { type DictionaryColumn, dictionaryColumn } from "../../engine/column.ts";
import { range } from "../../tests/support/project.ts";
import { RandomRows } from "../../tests/support/random_rows.ts";
import type { SentCodes } from "./dictionaries.ts";
import { type MergedDictionaries, Packer, Unpacker } from "./transfer.ts";

function link(dictionaries?: MergedDictionaries) {
  const packer = new Packer(), unpacker = new Unpacker(dictionaries);
  return (batch: Batch) => {
    const transfer: ArrayBuffer[] = [], sent = structuredClone(packer.pack(batch, "rows", transfer), { transfer });
    return { sent, received: unpacker.unpack(sent) };
  };
}

const coded = (dictionary: string[], codes: number[]) => ({
  length: codes.length,
  columns: [dictionaryColumn(Int32Array.from(codes), dictionary)],
});

Deno.test("batches of every type and encoding arrive as they were sent, and the sender keeps its own", () => {
  for (let seed = 0; seed < 100; seed++) {
    const random = new RandomRows(seed), dictionaries = new Map(), links = [link(dictionaries), link(dictionaries)];
    const pairs = random.batches(random.rows(60)).map((whole) => {
      const messages = new Int32Array(whole.length).map((_, row) => 3 * row);
      const batch = sliceBatch({ ...whole, messages }, random.below(whole.length));
      return { batch, rows: rowsOf(batch), ...random.pick(links)(batch) };
    });
    for (const { batch, rows, received } of pairs) {
      assert.deepEqual([rowsOf(received), rowsOf(batch), received.messages], [rows, rows, batch.messages], `${seed}`);
    }
  }
});

Deno.test("a string is sent once, when a row first uses it, and two threads' rows share one dictionary", () => {
  const dictionaries = new Map(), [one, other] = [link(dictionaries), link(dictionaries)];
  const large = range(0, 10_000).map(String);
  const passed = [one(coded(large, [7, 9, 7])), other(coded(["8", "7"], [0, 1])), one(coded(large, [9, 8]))];
  assert.deepEqual(passed.map(({ sent }) => (sent.columns[0] as SentCodes).added), [["7", "9"], ["8", "7"], ["8"]]);
  const received = new Set(passed.map(({ received }) => (received.columns[0] as DictionaryColumn).dictionary));
  assert.deepEqual([...received], [["7", "9", "8"]]);
});

Deno.test("strings that never repeat do not make one dictionary grow for ever", () => {
  const send = link(), growing: string[] = [];
  const batches = range(0, 30).map((n) => send(coded(growing, [0, growing.push(`${n}`.padEnd(1e6)) - 1])).received);
  batches.forEach((batch, n) => assert.deepEqual(rowsOf(batch).map(([text]) => Number(text)), [0, n]));
  assert.ok(batches.every(({ columns }) => (columns[0] as DictionaryColumn).dictionary.length < 10));
});
