import { SamovarError } from "../../engine/errors.ts";
import type { PrepareContext, StepIo } from "../../engine/step.ts";
import type { Field } from "../../engine/types.ts";
import type { Answer, DialectPlan, Part, Program } from "./protocol.ts";

interface Written extends Pick<Program, Part> {
  readonly dialect: DialectPlan["dialect"];
  readonly takes?: ReadonlyMap<string, string>;
  readonly declared: readonly Field[];
  readonly fields: readonly Field[];
}

/** Which fields cross into and out of a script in a dialect. */
export function inDialect(written: Written, context: PrepareContext): Pick<Program, "inputs" | "outputs" | "kettle"> {
  const { dialect, takes = new Map<string, string>(), declared, fields, script } = written,
    { input, timeZone } = context;
  for (const name of takes.keys()) {
    if (!declared.some((field) => field.name === name)) {
      throw context.problem(["takes", name], `Declare this under "fields"`);
    }
  }
  // Kettle's own rule, which also finds a name in a comment or within another.
  const mentioned = input.map(({ name }) => name).filter((name) => script.includes(name));
  const needsAll = /\b(row|putRow|createRowCopy|eval)\b/.test(`${written.setup} ${script} ${written.finish}`);
  const mayChange = (field: Field): boolean =>
    declared.includes(field) || dialect === "kettle-compatible" && mentioned.includes(field.name);
  const results = declared.map(({ name }) => [name, takes.get(name) ?? name] as const);
  return {
    inputs: needsAll ? input : input.filter(({ name }) => mentioned.includes(name)),
    outputs: needsAll ? fields : fields.filter(mayChange),
    kettle: { dialect, timeZone, fields, inputCount: input.length, mentioned, results },
  };
}

const SCOPES = new Map([["s", "process"], ["r", "root-job"], ["p", "parent-job"], ["g", "grandparent-job"]] as const);

export function assignVariables(assigned: NonNullable<Answer["assigned"]>, io: StepIo): void {
  for (const [name, value, letter] of assigned) {
    const scope = SCOPES.get(letter as "s");
    if (!scope) throw new SamovarError("invalid_value", `The scope of setVariable must be "s", "r", "p" or "g"`);
    io.context.variables.set(String(name), {
      value: String(value),
      origin: io.context.variables.hasCaller ? "caller" : "data",
    }, scope);
  }
}
