import { isUtf8 } from "node:buffer";
import type { Column } from "../../engine/column.ts";
import { quoted } from "../../engine/errors.ts";
import type { JsonLayout, PathNode } from "./json_layout.ts";
import * as syntax from "./json_syntax.ts";
import { JsonText } from "./json_text.ts";
import { Scratch } from "./scratch.ts";

const { CLOSE_ARRAY, CLOSE_OBJECT, OPEN_ARRAY, OPEN_OBJECT, COLON, COMMA, QUOTE } = syntax.BYTES;
const { JsonFault, firstMember, nextMember, skipColon, skipSpace, skipString, skipValue } = syntax;

const scratch = new Scratch();

/** Checks every message of a column and notes where each wanted value lies. Its notes last until the next scan. */
export class JsonScanner {
  readonly text: JsonText;
  rows = 0;
  /** For each row and path node, where the value starts and ends in `text`. The end is 0 if it is missing. */
  spans: Int32Array;
  /** The message that each row came from. */
  messageOfRow: Int32Array;
  /** Why each unreadable message is so. */
  readonly faults = new Map<number, string>();
  /** Whether some message was an array of rows. */
  expanded = false;
  readonly #layout: JsonLayout;

  constructor(column: Column, layout: JsonLayout) {
    this.#layout = layout;
    this.text = new JsonText(column);
    const { bytes, offsets } = this.text;
    const count = offsets.length - 1;
    this.spans = new Int32Array(scratch.borrow(4 * count * layout.stride), 0, count * layout.stride).fill(0);
    this.messageOfRow = new Int32Array(count);
    // A character that straddles two messages leaves neither valid JSON, so one check can serve for all.
    const validText = column.type === "string" || isUtf8(bytes);
    for (let message = 0; message < count; message++) {
      const start = offsets[message], end = offsets[message + 1];
      if (column.nulls?.[message]) {
        if (layout.each) this.faults.set(message, "The message is NULL");
        else this.#addRow(message);
      } else if (validText || isUtf8(bytes.subarray(start, end))) this.#message(message, start, end);
      else this.faults.set(message, "The message is not valid UTF-8");
    }
  }

  #message(message: number, start: number, end: number): void {
    const { bytes } = this.text;
    const rowsBefore = this.rows, following = bytes[end];
    bytes[end] = 0;
    try {
      const marked = bytes[start] === 0xef && bytes[start + 1] === 0xbb && bytes[start + 2] === 0xbf;
      let at = skipSpace(bytes, marked ? start + 3 : start);
      if (bytes[at] === OPEN_ARRAY && this.#layout.splitsArrays) {
        this.expanded = true;
        for (at = firstMember(bytes, at, 0); bytes[at] !== CLOSE_ARRAY; at = nextMember(bytes, at, CLOSE_ARRAY)) {
          at = this.#document(message, at, 1);
        }
        at++;
      } else at = this.#document(message, at, 0);
      at = skipSpace(bytes, at);
      if (at !== end) throw new JsonFault(at);
    } catch (fault) {
      if (!(fault instanceof JsonFault)) throw fault;
      this.#dropRowsFrom(rowsBefore);
      this.faults.set(message, describeFault(fault, bytes[fault.at], start, end));
    }
    bytes[end] = following;
  }

  #document(message: number, at: number, depth: number): number {
    const { document, each } = this.#layout;
    const base = this.#addRow(message);
    const end = this.#value(document, base, at, depth);
    if (each) this.#expand(each, message, base, at);
    else if (this.text.bytes[at] !== OPEN_OBJECT) this.#checkBareValue(document, at, end);
    return end;
  }

  /** Replaces the document's row by one for each item of its array. */
  #expand({ path, array, item }: NonNullable<JsonLayout["each"]>, message: number, base: number, start: number): void {
    const { bytes } = this.text;
    const outside = this.spans.slice(base, base + item.slot);
    let at = outside[array.slot];
    if (outside[array.slot + 1] === 0 || bytes[at] !== OPEN_ARRAY) {
      throw new JsonFault(start, `There is no array at ${quoted(path)} in the JSON`);
    }
    this.expanded = true;
    this.#dropRowsFrom(this.rows - 1);
    for (at = firstMember(bytes, at, 0); bytes[at] !== CLOSE_ARRAY; at = nextMember(bytes, at, CLOSE_ARRAY)) {
      const row = this.#addRow(message), itemStart = at;
      this.spans.set(outside, row);
      at = this.#value(item, row, at, 0);
      if (bytes[itemStart] !== OPEN_OBJECT) this.#checkBareValue(item, itemStart, at);
    }
  }

  /** A value that no field can read would otherwise pass as a row of NULLs. */
  #checkBareValue(node: PathNode, start: number, end: number): void {
    if (this.#layout.takesScalars || (this.text.bytes[start] === OPEN_ARRAY && node.items.size > 0)) return;
    const found = quoted(this.text.decode(start, end), 40), path = this.#layout.each ? '"@"' : "$";
    throw new JsonFault(
      start,
      `Expected a JSON object (a field with path: ${path} reads a bare value) but found ${found}`,
    );
  }

  #value(node: PathNode, base: number, start: number, depth: number): number {
    const { spans, text: { bytes } } = this;
    // A repeated key replaces all that its first value held.
    if (spans[base + node.slot + 1] !== 0) spans.fill(0, base + node.slot, base + node.slotEnd);
    let end: number;
    if (bytes[start] === OPEN_OBJECT && node.members.length > 0) end = this.#object(node, base, start, depth);
    else end = bytes[start] === OPEN_ARRAY ? this.#array(node, base, start, depth) : skipValue(bytes, start, depth);
    spans[base + node.slot] = start;
    spans[base + node.slot + 1] = end;
    return end;
  }

  #object(node: PathNode, base: number, at: number, depth: number): number {
    const { spans, text: { bytes, view } } = this;
    let previous: PathNode | undefined;
    let expected = node.likelyFirst;
    at = firstMember(bytes, at, depth);
    while (bytes[at] !== CLOSE_OBJECT) {
      let member: PathNode | undefined = expected;
      let keyEnd = at + expected.labelLength;
      if (!expected.isLabelAt(view, at)) {
        keyEnd = skipString(bytes, at);
        member = this.#memberNamed(node, at, keyEnd);
        if (member && previous) previous.likelyNext = member;
        else if (member) node.likelyFirst = member;
      }
      const start = bytes[keyEnd] === COLON ? skipSpace(bytes, keyEnd + 1) : skipColon(bytes, keyEnd);
      if (member === undefined) at = skipValue(bytes, start, depth + 1);
      else {
        at = member.isLeaf ? skipValue(bytes, start, depth + 1) : this.#value(member, base, start, depth + 1);
        spans[base + member.slot] = start;
        spans[base + member.slot + 1] = at;
        previous = member;
        expected = member.likelyNext;
      }
      at = bytes[at] === COMMA && bytes[at + 1] === QUOTE ? at + 1 : nextMember(bytes, at, CLOSE_OBJECT);
    }
    return at + 1;
  }

  #memberNamed({ members }: PathNode, start: number, end: number): PathNode | undefined {
    const { text } = this;
    for (const member of members) {
      if (member.labelLength === end - start && member.isLabelAt(text.view, start)) return member;
    }
    if (!text.hasEscape(start, end)) return undefined;
    const key = text.decode(start, end);
    return members.find((member) => member.key === key);
  }

  #array(node: PathNode, base: number, at: number, depth: number): number {
    const { bytes } = this.text;
    let index = 0;
    for (at = firstMember(bytes, at, depth); bytes[at] !== CLOSE_ARRAY; at = nextMember(bytes, at, CLOSE_ARRAY)) {
      const item = node.items.get(index++);
      at = item ? this.#value(item, base, at, depth + 1) : skipValue(bytes, at, depth + 1);
    }
    return at + 1;
  }

  /** Returns where the row's spans begin. */
  #addRow(message: number): number {
    if (this.rows === this.messageOfRow.length) {
      this.spans = doubled(this.spans);
      this.messageOfRow = doubled(this.messageOfRow);
    }
    this.messageOfRow[this.rows] = message;
    return this.rows++ * this.#layout.stride;
  }

  #dropRowsFrom(row: number): void {
    this.spans.fill(0, row * this.#layout.stride, this.rows * this.#layout.stride);
    this.rows = row;
  }
}

function doubled(array: Int32Array): Int32Array {
  const larger = new Int32Array(array.length * 2);
  larger.set(array);
  return larger;
}

function describeFault({ at, reason }: syntax.JsonFault, byte: number, start: number, end: number): string {
  const place = `byte ${at - start + 1}`;
  if (reason) return `${reason} at ${place}`;
  if (start === end) return "Invalid JSON: the message is empty";
  if (at === end) return `Invalid JSON: it ends too soon, after byte ${end - start}`;
  const found = byte < 0x7f ? quoted(String.fromCharCode(byte)) : `0x${byte.toString(16)}`;
  return `Invalid JSON: unexpected ${found} at ${place}`;
}
