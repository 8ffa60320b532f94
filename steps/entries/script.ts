import * as z from "zod";
import { rowsOf } from "../../engine/batch.ts";
import { duration } from "../../engine/duration.ts";
import { quoted, SamovarError } from "../../engine/errors.ts";
import { defineEntry, type EntryIo } from "../../engine/jobs/entry.ts";
import { namedValues } from "../../engine/options.ts";
import { toJson } from "../../engine/values/convert.ts";
import { type Answer, describeThrown, type Program } from "../script/protocol.ts";
import { ScriptThread } from "../script/thread.ts";
import { setInJob } from "./set_variables.ts";

const MEMORY = 64 * 1024 ** 2;
/** On the script's first line, so that its own lines keep their numbers. */
const OPENING = "const { rows, files, exitStatus } = JSON.parse(row.given), changes = []; " +
  "const setVariable = (name, value) => void changes.push([String(name), String(value ?? '')]); " +
  "const isNo = (() => { ";
const CLOSING = "\n})() === false; row.answer = JSON.stringify({ isNo, changes });";

const answerShape = z.object({ isNo: z.boolean(), changes: z.array(z.tuple([z.string(), z.string()])) });

export const script = defineEntry({
  type: "script",
  description: "Runs JavaScript, isolated as the [step](script.md) is, and fails if it returns `false` or throws. It " +
    "sees the result `rows` in their JSON form, the result `files` and the last `exitStatus`.",
  example: `name: count
type: script
sets: [COUNT]
script: |
  setVariable("COUNT", rows.length);
  return rows.length > 0;`,
  options: z.strictObject({
    script: z.string().min(1).describe("The body of a function."),
    variables: namedValues(z.string()).optional().describe("Texts that the script reads as `variables.NAME`."),
    sets: z.array(z.string()).optional().describe(
      "The job's variables that it may give to `setVariable(name, value)`.",
    ),
    timeout: duration.refine((ms) => ms >= 1 && ms <= 3_600_000, "The timeout must be from 1ms to 1h").prefault("5s")
      .describe("The longest that it may take."),
  }),
  unexpanded: ["script"],
  async run({ script, variables = new Map(), sets = [], timeout }, io) {
    const { isNo, changes } = await answerOf({
      script: OPENING + script + CLOSING,
      inputs: [{ name: "given", type: "string" }],
      outputs: [{ name: "answer", type: "string" }],
      variables: Object.fromEntries(variables),
      timeout,
      memory: MEMORY,
    }, io);
    for (const [name, value] of changes) {
      if (!sets.includes(name)) {
        throw new SamovarError("invalid_definition", `List ${quoted(name)} under "sets" to set it`);
      }
      setInJob(io, name, { value, origin: io.variables.hasCaller ? "caller" : "data" }, "current-job");
    }
    if (isNo) return { isNo, error: "The script's answer is no" };
  },
});

async function answerOf(program: Program, io: EntryIo): Promise<z.output<typeof answerShape>> {
  const { rows: { fields, batches }, files, exitStatus } = io.input;
  const rows = (/\brows\b/.test(program.script.slice(OPENING.length)) ? batches : []).flatMap((
    batch,
  ) => [...rowsOf(batch)])
    .map((row) => Object.fromEntries(fields.map(({ name, type }, i) => [name, toJson(row[i], type)])));
  await using thread = ScriptThread.borrow(program.memory);
  const stop = (): void => thread.end();
  io.signal.addEventListener("abort", stop);
  try {
    await thread.call("start", program, "{}");
    const given = JSON.stringify([[JSON.stringify({ rows, files, exitStatus })]]);
    const { results: [result], log }: Answer = JSON.parse(await thread.call("process", given));
    for (const [level, line] of log) io.log(level, line.replace(/\p{Cc}+/gu, " "));
    if (result && "message" in result) throw new SamovarError("run_failed", describeThrown(result));
    return answerShape.parse(JSON.parse(String(result?.[0])));
  } finally {
    io.signal.removeEventListener("abort", stop);
  }
}
