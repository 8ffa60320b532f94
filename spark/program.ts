import { SamovarError } from "../engine/errors.ts";
import { DefinitionProblems } from "../engine/problems.ts";
import { REJECTED_PORT, rejectedFields } from "../engine/runner/rejected.ts";
import type { CompiledHop, CompiledStep, CompiledTransformation } from "../engine/step.ts";
import type { Field } from "../engine/types.ts";
import { cannotRun, type SparkStep } from "./placement.ts";
import { unionOf } from "./plan.ts";
import { readingLines, writingLines } from "./rows.ts";
import { columnNames, named, Statement } from "./statement.ts";
import { printStep, select } from "./step_views.ts";
import { zoneId } from "./time_functions.ts";

/** A view of what Spark reads: lines that this host writes, or a database's rows. */
export type Source =
  | { readonly kind: "lines"; readonly view: string; readonly step: CompiledStep; readonly input: number }
  | { readonly kind: "jdbc"; readonly view: string; readonly sql: string; readonly options: Record<string, string> };

export interface View {
  readonly name: string;
  readonly sql: string;
  readonly kept: boolean;
  readonly step: string;
}

/** Rows that a step puts out. They are always counted, and come back to this host where it has a use for them. */
export interface Output {
  readonly step: CompiledStep;
  readonly port?: string;
  readonly fields: readonly Field[];
  readonly view: string;
}

/** The steps of one application, as Spark SQL. */
export class Program {
  readonly timeZone: string;
  readonly sources: Source[] = [];
  readonly views: View[] = [];
  /** A step's rejected rows come before its others. They have its input's fields, then the reason. */
  readonly outputs: Output[] = [];
  /** The type that each further name for the driver's functions returns. */
  readonly functions: Record<string, string> = {};

  /**
   * `parent` is the view of the rows that a child is handed.
   * @throws DefinitionProblems naming all that Spark cannot do exactly.
   */
  constructor(readonly compiled: CompiledTransformation, readonly steps: readonly SparkStep[], readonly parent = "") {
    this.timeZone = zoneId(compiled.timeZone);
    const problems: SamovarError[] = [];
    for (const each of steps) {
      try {
        this.#add(each);
      } catch (error) {
        if (!(error instanceof SamovarError)) throw error;
        problems.push(cannotRun(compiled, each.step, `it uses ${error.message}`));
      }
    }
    if (problems.length > 0) throw new DefinitionProblems(problems);
  }

  get passwords(): string[] {
    return this.sources.flatMap((source) => source.kind === "jdbc" ? [source.options.password] : []);
  }

  has(step: CompiledStep): boolean {
    return this.steps.some((each) => each.step === step);
  }

  /** The place in `outputs` of a hop's rows, or -1 for a port that never has any. */
  outputOf({ step, port }: Pick<CompiledHop, "step" | "port">): number {
    return this.outputs.findIndex((output) => output.step === step && output.port === port);
  }

  #add({ step, work }: SparkStep): void {
    const number = this.compiled.steps.indexOf(step), name = `step${number + 1}`;
    const view = (suffix: string, sql: string, kept = false): string => {
      this.views.push({ name: name + suffix, sql, kept, step: step.name });
      return name + suffix;
    };
    let inputs = [this.parent];
    if (work.kind === "query") this.sources.push({ ...work, kind: "jdbc", view: (inputs = [`${name}_jdbc`])[0] });
    else if (work.kind !== "parent") inputs = step.inputs.map((_, input) => this.#input(step, input, name, view));
    const returning = (type: string): string => (this.functions[`samovar_${name}`] = type, `samovar_${name}`);
    const hops = this.compiled.steps.flatMap(({ from }) => from).filter((hop) => hop.step === step);
    const ports = [...new Set(hops.flatMap(({ port }) => port === undefined || port === REJECTED_PORT ? [] : [port]))];
    const views = printStep(work, { step, number, timeZone: this.timeZone, inputs, ports, view, returning });
    if (views.checked) {
      const columns = [...named([...columnNames(step.input), "failure"]), "o"];
      const rejected = view("_rejected", select(columns, `${views.checked} WHERE failure IS NOT NULL`));
      const fields = [...step.input, ...rejectedFields([])];
      this.outputs.push({ step, port: REJECTED_PORT, fields, view: rejected });
    }
    for (const [port, view] of views.outputs) this.outputs.push({ step, port, fields: fieldsAt({ step, port }), view });
  }

  /** The view of everything that reaches one input. */
  #input(
    step: CompiledStep,
    input: number,
    name: string,
    view: (suffix: string, sql: string, kept?: boolean) => string,
  ): string {
    const hops = step.from.filter((hop) => hop.input === input), fields = step.inputs[input];
    const parts = hops.filter((hop) => this.has(hop.step)).map((hop) => this.#rowsOf(hop));
    if (parts.length < hops.length) {
      const lines = `${name}_lines${input + 1}`;
      this.sources.push({ kind: "lines", view: lines, step, input });
      parts.unshift(view(`_given${input + 1}`, readingLines(fields, lines), true));
    }
    if (parts.length === 1 && /^\w+$/.test(parts[0])) return parts[0];
    const statement = new Statement(this.timeZone, 0);
    return view(`_input${input + 1}`, statement.query(unionOf(statement, parts, columnNames(fields))));
  }

  #rowsOf(hop: CompiledHop): string {
    const output = this.outputs[this.outputOf(hop)], fields = fieldsAt(hop);
    if (!output) return `(${readingLines(fields, "(SELECT '' AS value LIMIT 0)")})`;
    if (output.fields.length === fields.length) return output.view;
    // A row that is rejected twice keeps only the newer reason.
    const columns = fields.map((field) => `c${output.fields.indexOf(field)}`);
    return `(${select([...named(columns), "o"], output.view)})`;
  }

  /** What the driver is sent. `paths` are those of the sources' lines. */
  describe(
    returns: (output: Output) => boolean,
    paths: ReadonlyMap<Source, string>,
  ): Record<string, unknown> & { outputs: object[] } {
    return {
      timeZone: this.timeZone,
      functions: this.functions,
      sources: this.sources.map((source) =>
        source.kind === "jdbc" ? source : { view: source.view, path: paths.get(source) }
      ),
      views: this.views,
      outputs: this.outputs.map((output) => ({
        view: output.view,
        lines: returns(output) ? writingLines(output.fields, output.view) : undefined,
      })),
    };
  }
}

function fieldsAt({ step, port }: Pick<CompiledHop, "step" | "port">): readonly Field[] {
  if (port === REJECTED_PORT) return rejectedFields(step.input);
  return port === undefined ? step.prepared.fields : step.prepared.ports![port];
}
