import * as z from "zod";
import { batchBytes } from "../../engine/batch.ts";
import { dictionaryColumn } from "../../engine/column.ts";
import { quoted } from "../../engine/errors.ts";
import { hopOption } from "../../engine/hop.ts";
import { defineStep, type PrepareContext, type StepIo } from "../../engine/step.ts";
import type { Field } from "../../engine/types.ts";
import { requireDistinct } from "../fields.ts";
import { bindOrder, type KeyComparator, keyComparator, orderedField, type OrderKey } from "../ordering.ts";
import { memoryOf } from "../plan.ts";
import { checkOrderOption, type Cursor, cursorOpener, Picks } from "./sorted_input.ts";

const SIDES = ["both", "left", "right"];

const mergeJoinOptions = z.strictObject({
  with: hopOption.describe("The right side: a step, or `{step, port}`."),
  kind: z.enum(["inner", "left", "right", "full"]).default("inner").describe("`inner`, `left`, `right` or `full`."),
  keys: z.array(z.union([
    z.string(),
    orderedField.extend({ with: z.string().optional().describe("The right side's field, if it has another name.") }),
  ])).describe("What both sides are sorted by: for each key, a field's name or a map."),
  prefix: z.string().default("").describe("Put before the name of each field that comes from the right side."),
  oneToOne: z.boolean().default(false).describe("Pairs rows with equal keys in turn, instead of each with each."),
  sideField: z.string().min(1).optional().describe(
    "A new field that says where a row is from: `both`, `left` or `right`.",
  ),
  checkOrder: checkOrderOption,
});

type Options = z.output<typeof mergeJoinOptions>;
type Place = Pick<Cursor, "batch" | "row">;

export const mergeJoin = defineStep({
  type: "merge-join",
  description: "Joins two inputs that are sorted by their keys, holding only the rows of one key in memory. NULL " +
    "matches NULL. It puts out all the left fields, then all the right ones, in the order of the keys.",
  example: `name: paired
type: merge-join
from: devices
with: devices
keys: [device]
prefix: other_`,
  options: mergeJoinOptions,
  input: "required",
  sideOption: "with",
  prepare(options, context) {
    const [left, right] = context.inputs.map(({ fields }) => fields), { prefix, sideField } = options;
    const fields: Field[] = [...left, ...right.map(({ name, type }) => ({ name: prefix + name, type }))];
    if (sideField) fields.push({ name: sideField, type: "string" });
    const pathOf = (i: number): string[] => [i < left.length + right.length ? "prefix" : "sideField"];
    requireDistinct(context, fields.map(({ name }) => name), pathOf);
    const keys = keysOfSides(options, context), compare = keyComparator(keys[0]);
    const [openLeft, openRight] = keys.map((own, i) => cursorOpener(context, i, own, options.checkOrder));
    return {
      fields,
      blocking: true,
      async run(io) {
        const output = new Pairs(io, left, right, sideField !== undefined);
        await walk(io, await openLeft(io), await openRight(io), compare, options, output);
        await output.flush();
      },
    };
  },
});

function keysOfSides({ keys }: Options, context: PrepareContext): OrderKey[][] {
  const others = keys.map((key) => typeof key === "string" ? key : { ...key, field: key.with ?? key.field });
  const [left, right] = [keys, others].map((entries, i) => bindOrder(context, "keys", entries, context.inputs[i]));
  left.forEach(({ value: { type } }, i) => {
    if (type === right[i].value.type) return;
    const sides = `${type} in ${quoted(context.inputs[0].step)} and ${right[i].value.type} on the right`;
    throw context.problem(["keys", i], `This key is ${sides}; convert one in a select step first`);
  });
  return [left, right];
}

async function walk(
  io: StepIo,
  left: Cursor,
  right: Cursor,
  compare: KeyComparator,
  { kind, oneToOne }: Options,
  output: Pairs,
): Promise<void> {
  const keepsLeft = kind === "left" || kind === "full", keepsRight = kind === "right" || kind === "full";
  using memory = memoryOf(io);
  let waiting: Promise<void> | undefined;
  while (left.key || right.key) {
    const key = left.key, order = !key ? 1 : !right.key ? -1 : compare(key, right.key);
    if (!key || order !== 0) {
      if (order < 0 && keepsLeft) waiting = output.add(left, undefined);
      else waiting = order > 0 && keepsRight ? output.add(undefined, right) : undefined;
      if (waiting) await waiting;
      if ((waiting = (order < 0 ? left : right).advance())) await waiting;
      continue;
    }
    const partners: Place[] = [];
    let bytes = 0;
    do {
      if (partners.length > 0 && partners.at(-1)!.batch !== right.batch) {
        memory.resize(bytes += batchBytes(right.batch));
      }
      partners.push({ batch: right.batch, row: right.row });
      if ((waiting = right.advance())) await waiting;
    } while (!oneToOne && right.key && compare(key, right.key) === 0);
    do {
      for (const partner of partners) if ((waiting = output.add(left, partner))) await waiting;
      if ((waiting = left.advance())) await waiting;
    } while (!oneToOne && left.key && compare(key, left.key) === 0);
  }
}

/** The output rows that are not sent yet. */
class Pairs {
  readonly #left: Picks;
  readonly #right: Picks;
  readonly #sides: number[] = [];

  constructor(
    private readonly io: StepIo,
    left: readonly Field[],
    right: readonly Field[],
    readonly saysSide: boolean,
  ) {
    this.#left = new Picks(left);
    this.#right = new Picks(right);
  }

  /** Gives a promise when it has to send. */
  add(left: Place | undefined, right: Place | undefined): Promise<void> | undefined {
    this.#left.add(left);
    this.#right.add(right);
    this.#sides.push(!right ? 1 : !left ? 2 : 0);
    return this.#left.isFull || this.#right.isFull ? this.flush() : undefined;
  }

  flush(): Promise<void> {
    const codes = new Int32Array(this.#sides.splice(0)), side = this.saysSide ? [dictionaryColumn(codes, SIDES)] : [];
    const columns = [...this.#left.take().columns, ...this.#right.take().columns, ...side];
    return this.io.emit({ length: codes.length, columns });
  }
}
