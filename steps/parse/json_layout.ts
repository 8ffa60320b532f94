import type { DeclaredField } from "../../engine/field_declaration.ts";
import { type JsonPath, parseJsonPath } from "../../engine/json_path.ts";

/** A place in a document that some path reaches or passes through. */
export class PathNode {
  /** The label is the key as JSON writes it, with its quotes. */
  readonly labelLength: number = 0;
  /** The label four bytes at a time; the last word is filled from its high end. */
  readonly #words: number[] = [];
  readonly #lastWord: number = 0;
  readonly #lastShift: number = 0;
  isLeaf = true;
  readonly members: PathNode[] = [];
  readonly items = new Map<number, PathNode>();
  /** Where a row's spans hold this value's start and end. Its descendants' follow, up to `slotEnd`. */
  slot = 0;
  slotEnd = 0;
  /** The members that last came first in this object, and next after this member. Messages mostly repeat the order. */
  likelyFirst: PathNode = this;
  likelyNext: PathNode = this;

  constructor(readonly key: string = "") {
    const label = new TextEncoder().encode(`${JSON.stringify(key)}   `), view = new DataView(label.buffer);
    this.labelLength = label.length - 3;
    let at = 0;
    for (; at + 4 < this.labelLength; at += 4) this.#words.push(view.getInt32(at, true));
    this.#lastShift = 8 * (at + 4 - this.labelLength);
    this.#lastWord = view.getInt32(at, true) << this.#lastShift;
  }

  /** A label holds no zero byte, so this reads no further than the word in which the message ends. */
  isLabelAt(view: DataView, at: number): boolean {
    const words = this.#words;
    for (let i = 0; i < words.length; i++, at += 4) if (view.getInt32(at, true) !== words[i]) return false;
    return view.getInt32(at, true) << this.#lastShift === this.#lastWord;
  }

  /** The node at the end of these segments, added if need be. */
  reach([segment, ...rest]: JsonPath["segments"]): PathNode {
    if (segment === undefined) return this;
    this.isLeaf = false;
    let child = typeof segment === "number" ? this.items.get(segment) : this.members.find(({ key }) => key === segment);
    if (!child) {
      child = new PathNode(String(segment));
      if (typeof segment === "number") this.items.set(segment, child);
      else this.members.push(this.likelyFirst = child);
    }
    return child.reach(rest);
  }

  /** Numbers this node and its descendants, and returns the next free slot. */
  assignSlots(slot: number): number {
    this.slot = slot;
    return this.slotEnd = [...this.members, ...this.items.values()].reduce(
      (at, node) => node.assignSlots(at),
      slot + 2,
    );
  }
}

/** What to look for in each message. */
export interface JsonLayout {
  readonly document: PathNode;
  /** The array whose items are the rows, and the paths within an item. */
  readonly each?: { readonly path: string; readonly array: PathNode; readonly item: PathNode };
  /** For each field. */
  readonly nodes: readonly PathNode[];
  /** How many numbers a row's spans take. */
  readonly stride: number;
  /** Each item of a top-level array is a document, unless a path addresses that array itself. */
  readonly splitsArrays: boolean;
  /** Some field reads the whole of a row's value, so that need not be an object. */
  readonly takesScalars: boolean;
}

export function layOut(fields: readonly DeclaredField[], eachPath?: string): JsonLayout {
  const document = new PathNode();
  const row = eachPath === undefined ? document : new PathNode();
  const paths = fields.map(({ name, path }) =>
    path === undefined ? { absolute: false, segments: [name] } : parseJsonPath(path)
  );
  const nodes = paths.map(({ absolute, segments }) => (absolute ? document : row).reach(segments));
  const each = eachPath === undefined
    ? undefined
    : { path: eachPath, array: document.reach(parseJsonPath(eachPath).segments), item: row };
  const documentEnd = document.assignSlots(0);
  const addressesArray = each
    ? each.array === document || document.items.size > 0
    : paths.some(({ absolute, segments }) => absolute && typeof segments[0] === "number");
  return {
    document,
    each,
    nodes,
    stride: each ? row.assignSlots(documentEnd) : documentEnd,
    splitsArrays: !addressesArray,
    takesScalars: nodes.includes(row),
  };
}
