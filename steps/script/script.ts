import * as z from "zod";
import { type Batch, batchOf, pickColumns, sliceBatch, takeRows } from "../../engine/batch.ts";
import { byteSize } from "../../engine/byte_size.ts";
import { duration } from "../../engine/duration.ts";
import { isDataError, quoted, SamovarError } from "../../engine/errors.ts";
import { fieldTypes } from "../../engine/field_declaration.ts";
import { concealed, namedValues } from "../../engine/options.ts";
import { defineStep, type PrepareContext, type StepIo, type StepState } from "../../engine/step.ts";
import type { Field, Value } from "../../engine/types.ts";
import { environmentValues } from "../../engine/variables.ts";
import { requireDistinct } from "../fields.ts";
import { decodeCell, encodeRows, piecesOf } from "./cells.ts";
import { assignVariables, inDialect } from "./dialect.ts";
import { type Answer, describeThrown, DIALECTS, placeOf, type Program } from "./protocol.ts";
import { ScriptThread } from "./thread.ts";

const MB = 1024 ** 2;
const LOG_PERIOD_MS = 10_000;
const MAX_LOG_LINES = 100;
/** Also the version of its stored form. */
const STATE_KEY = "json";
const MAX_STATE_LENGTH = 4 * MB;

export const script = defineStep({
  type: "script",
  description: "Runs JavaScript on each row, isolated from the host and within limits of time and memory. " +
    "Declared fields are added at the end, or replace fields of the same name. See [Scripts](script.md).",
  example: `name: graded
type: script
fields: { label: string }
script: |
  if (row.temp === null) return false;
  row.label = \`\${row.device}: \${row.temp > 90 ? "hot" : "fine"}\`;`,
  options: z.strictObject({
    script: z.string().min(1).describe("The body of a function of `row`. Returning `false` drops the row."),
    fields: fieldTypes.optional().describe("The type of each field that the script sets."),
    setup: z.string().optional().describe("Runs once before a run's first row. The script sees what it declares."),
    dialect: z.enum(DIALECTS).optional().describe("Runs scripts as [Kettle or Hop would](script.md#kettles-scripts)."),
    finish: z.string().optional().describe("In a dialect: runs once after a run's last row."),
    takes: namedValues(z.string()).optional().describe(
      "In a dialect: the variable of each field that has another name.",
    ),
    variables: namedValues(z.string()).optional().describe("Texts that the script reads as `variables.NAME`."),
    timeout: duration.refine((ms) => ms >= 1 && ms <= 3_600_000, "The timeout must be from 1ms to 1h").prefault("5s")
      .describe("The longest that one row may take."),
    memory: byteSize.refine((bytes) => bytes >= 16 * MB && bytes <= 1024 * MB, "The memory must be from 16MB to 1GB")
      .prefault("64MB").describe("The most memory that the script's engine may use."),
  }),
  input: "required",
  sqlOptions: ["script", "setup", "finish"],
  async prepare({ fields: declared = new Map(), variables = new Map(), dialect, takes, ...options }, context) {
    const { input } = context;
    const outputs: Field[] = Array.from(declared, ([name, type]) => ({ name, type }));
    const fields = [...new Map([...input, ...outputs].map((field) => [field.name, field])).values()];
    requireDistinct(context, fields.map(({ name }) => name), (i) => ["fields", fields[i].name]);
    for (const [option, value] of Object.entries({ finish: options.finish, takes })) {
      if (value !== undefined && !dialect) throw context.problem([option], `"${option}" needs a "dialect"`);
    }
    if (dialect && context.inputs[0].endless) {
      const why = "since its variables would not last from batch to batch; put it in the consumer's child";
      throw context.problem(["dialect"], `Kettle's JavaScript cannot read a stream directly, ${why}`);
    }
    const shape = dialect
      ? inDialect({ ...options, dialect, takes, declared: outputs, fields }, context)
      : { inputs: fieldsRead(options.script, input, outputs), outputs };
    const program = { ...options, ...shape, variables: variablesOf(variables, context) };
    await checkSyntax(program, context);
    const runner = new ScriptRunner(program, fields, context);
    return { fields, run: (io) => runner.run(io) };
  },
});

/** Copying rows is most of a small script's cost, so one that only ever says `row.name` gets just those fields. */
function fieldsRead(script: string, input: readonly Field[], outputs: readonly Field[]): readonly Field[] {
  const uses = script.matchAll(/\brow\b(?:\.([$\p{ID_Continue}]+))?|\barguments\b|\beval\b/gu);
  const names = new Set([...uses.map(([, name]) => name), ...outputs.map(({ name }) => name)]);
  const known = new Set([...input, ...outputs].map(({ name }) => name));
  return names.isSubsetOf(known) ? input.filter(({ name }) => names.has(name)) : input;
}

/** A value that is just a parameter without a value is NULL. */
function variablesOf(expanded: ReadonlyMap<string, string>, context: PrepareContext): Program["variables"] {
  return Object.fromEntries(Array.from(expanded, ([name, text]) => {
    const only = /^\$\{([^${}]+)\}$/.exec(String(context.written(["variables", name])));
    return [name, only && context.variable(only[1]) === null ? null : text];
  }));
}

async function checkSyntax(program: Program, context: PrepareContext): Promise<void> {
  await using thread = ScriptThread.borrow(program.memory);
  const thrown = await thread.call("check", program);
  if (!thrown) return;
  const { part, line, column } = placeOf(thrown) ?? { part: "script", line: 1, column: 1 };
  const lines = program[part]!.trimEnd().split("\n");
  // What is left open is noticed only past the end.
  const place = line > lines.length ? { line: lines.length, column: lines.at(-1)!.length } : { line, column };
  context.within([part], () => {
    throw new SamovarError("syntax_error", thrown.message, { place });
  });
}

class ScriptRunner {
  readonly #read: readonly number[];
  readonly #places: readonly number[];
  readonly #secrets: readonly string[];
  /** Asking for state makes a stream's batches take turns, so only a script that names it does. */
  readonly #usesState: boolean;
  // Kept from run to run, because a stream runs this step for every batch.
  #periodStart = -Infinity;
  #logged = 0;

  constructor(readonly program: Program, fields: readonly Field[], readonly context: PrepareContext) {
    this.#read = program.inputs.map((field) => context.input.indexOf(field));
    this.#places = program.outputs.map((field) => fields.indexOf(field));
    const given = Object.values(program.variables);
    this.#secrets = [...environmentValues].filter((secret) => given.some((text) => text?.includes(secret)));
    this.#usesState = !program.kettle && /\bstate\b/.test(`${program.setup} ${program.script}`);
  }

  async run(io: StepIo): Promise<void> {
    let thread: ScriptThread | undefined, state: StepState | undefined;
    const stop = (): void => thread?.end();
    io.signal.addEventListener("abort", stop);
    try {
      for await (const batch of io.input) {
        if (!thread) {
          if (io.moment && this.#usesState) state = await io.state();
          thread = ScriptThread.borrow(this.program.memory);
          await thread.call("start", this.program, String(state?.get(STATE_KEY) ?? "{}"));
        }
        let start = 0;
        for (const piece of piecesOf(pickColumns(batch, this.#read))) {
          const answer = JSON.parse(await thread.call("process", encodeRows(piece)));
          await this.#deliver(sliceBatch(batch, start, start += piece.length), answer, io);
          if (answer.halt) return;
        }
      }
      if (thread && this.program.finish) {
        await this.#deliver(batchOf(this.context.input, []), JSON.parse(await thread.call("finish")), io);
      }
      if (thread && state) {
        const saved = await thread.call("save");
        if (saved.length > MAX_STATE_LENGTH) {
          throw new SamovarError("limit_exceeded", "The script's state is over 4 MB as JSON");
        }
        if (saved !== state.get(STATE_KEY)) state.set(STATE_KEY, saved);
      }
    } catch (error) {
      io.signal.throwIfAborted();
      if (!(error instanceof SamovarError) || this.#conceal(error.message) === error.message) throw error;
      throw new SamovarError(error.code, this.#conceal(error.message));
    } finally {
      io.signal.removeEventListener("abort", stop);
      await thread?.[Symbol.asyncDispose]();
    }
  }

  async #deliver(batch: Batch, { results, log, added = [], assigned = [], halt }: Answer, io: StepIo): Promise<void> {
    if (results?.length !== batch.length) throw new SamovarError("run_failed", "The script broke JSON or arrays");
    for (const [level, line] of log) this.#log(io, level, line);
    const kept: number[] = [], values: Value[][] = [], failed: number[] = [], reasons: string[] = [];
    assignVariables(assigned, io);
    let next = 0;
    const addBefore = (row: number): void => {
      for (; next < added.length && added[next][0] <= row; next++) {
        const decoded = this.#decode(added[next][1]);
        if (typeof decoded === "string") throw new SamovarError("invalid_value", decoded);
        values.push(decoded);
      }
    };
    results.forEach((result, row) => {
      addBefore(row);
      if (result === null) return;
      const decoded = "message" in result ? describeThrown(result) : this.#decode(result);
      if (typeof decoded === "string") {
        failed.push(row);
        reasons.push(this.#conceal(decoded));
      } else {
        kept.push(row);
        values.push(decoded);
      }
    });
    addBefore(Infinity);
    if (failed.length > 0) await io.reject(takeRows(batch, Int32Array.from(failed)), reasons);
    const passed = kept.length === batch.length ? batch : takeRows(batch, Int32Array.from(kept));
    const columns = [...passed.columns];
    batchOf(this.program.outputs, values).columns.forEach((column, i) => columns[this.#places[i]] = column);
    // A script that adds rows gives every field.
    await io.emit({ ...passed, length: values.length, columns });
    if (halt === "fail") {
      throw new SamovarError("run_failed", "The script set its status to an error, or its setup failed");
    }
  }

  /** The values, or why one is wrong. */
  #decode(cells: readonly unknown[]): Value[] | string {
    const values: Value[] = [], conversion = { timeZone: this.context.timeZone };
    for (const { name, type } of this.program.outputs) {
      try {
        values.push(decodeCell(cells[values.length], type, conversion));
      } catch (error) {
        if (!isDataError(error)) throw error;
        return `The field ${quoted(name)}: ${error.message}`;
      }
    }
    return values;
  }

  #log(io: StepIo, ...[level, line]: Answer["log"][number]): void {
    const now = io.clock.now();
    if (Math.abs(now - this.#periodStart) >= LOG_PERIOD_MS) [this.#periodStart, this.#logged] = [now, 0];
    if (++this.#logged > MAX_LOG_LINES + 1) return;
    const text = this.#logged > MAX_LOG_LINES ? "further lines are not shown" : this.#conceal(line);
    io.log(level, `${this.context.stepName}: ${text.replace(/\p{Cc}+/gu, " ")}`);
  }

  #conceal(message: string): string {
    return this.#secrets.reduce(concealed, message);
  }
}
