import type { StepDefinition } from "../definition.ts";
import { stampOf } from "../file_stamp.ts";
import type { PreparedStep, StepInput } from "../step.ts";
import { sameFields } from "../types.ts";
import type { Variables } from "../variables.ts";
import type { StepNode } from "./graph.ts";
import type { Variable, VariableScope } from "./scope.ts";

/** The steps of one file as they were last prepared. A step is prepared again only if what it read has changed. */
export interface StepMemory {
  nodes?: readonly StepNode[];
  readonly steps: Map<StepDefinition, { readonly readings: Readings; readonly prepared: PreparedStep }>;
}

/** What each step was prepared from, so that another thread can prepare the same. */
export const origins: WeakMap<PreparedStep, { readonly definition: StepDefinition; readonly readings: Readings }> =
  new WeakMap();

/** What one step read while it was prepared. */
export class Readings {
  /** With what each was like. */
  readonly files = new Map<string, string>();
  /** It looked at a source or a child, so it holds only for one `occasion`. */
  looked = false;
  /** It read a stand-in for a value that only a run will have. */
  pending = false;
  /** What its look at a source gave. */
  discovered: unknown;
  readonly #variables = new Map<string, { readonly found?: Variable; readonly isParameter: boolean }>();

  /** `standIn` is read in place of a pending value that is NULL. */
  constructor(
    private readonly scope: VariableScope,
    readonly inputs: readonly StepInput[],
    private readonly occasion?: string,
    private readonly standIn: string | null = null,
  ) {}

  get variables(): Map<string, Variable | undefined> {
    return new Map(this.#variables.entries().map(([name, { found }]) => [name, found]));
  }

  readonly find = (name: string): Variable | undefined => {
    const found = this.scope.find(name);
    this.#variables.set(name, { found, isParameter: this.scope.isParameter(name) });
    if (!found?.pending) return found;
    this.pending = true;
    return { value: found.value ?? this.standIn, pending: true };
  };

  readonly get: Variables = (name) => this.find(name)?.value;

  readonly isParameter = (name: string): boolean => !!this.find(name)?.pending || this.scope.isParameter(name);

  holdFor(scope: VariableScope, inputs: readonly StepInput[], occasion?: string): boolean {
    if (this.looked && (occasion === undefined || occasion !== this.occasion)) return false;
    for (const [name, { found, isParameter }] of this.#variables) {
      if (!isSame(found, scope.find(name)) || isParameter !== scope.isParameter(name)) return false;
    }
    for (const [path, stamp] of this.files) if (stampOf(path) !== stamp) return false;
    return inputs.every(({ fields }, i) => sameFields(fields, this.inputs[i].fields));
  }
}

function isSame(a?: Variable, b?: Variable): boolean {
  return a?.value === b?.value && a?.origin === b?.origin && a?.parts?.length === b?.parts?.length &&
    (a?.parts?.every((part, i) => isSame(part, b!.parts![i])) ?? true);
}
