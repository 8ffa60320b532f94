import { describeError, SamovarError } from "./errors.ts";

/** Everything that is wrong with a definition. It stands for the first problem, and its message lists the others. */
export class DefinitionProblems extends SamovarError {
  override readonly name: string = "DefinitionProblems";
  readonly problems: SamovarError[];

  constructor(problems: readonly SamovarError[]) {
    const [first, ...others] = problems;
    super(first.code, [first.message, ...others.map(describeError)].join("\n"), { place: first.place });
    this.problems = [...problems];
  }
}

/** The problems that an error stands for. Any error not meant for the user is thrown again. */
export function problemsOf(error: unknown): SamovarError[] {
  if (error instanceof DefinitionProblems) return error.problems;
  if (error instanceof SamovarError) return [error];
  throw error;
}

/** Like `map`, but it goes on after a problem and then throws all of them together. */
export function mapChecked<Item, Result>(
  items: readonly Item[],
  check: (item: Item, index: number) => Result,
): Result[] {
  const problems: SamovarError[] = [];
  const results: Result[] = [];
  items.forEach((item, index) => {
    try {
      results.push(check(item, index));
    } catch (error) {
      problems.push(...problemsOf(error));
    }
  });
  if (problems.length > 0) throw new DefinitionProblems(problems);
  return results;
}
