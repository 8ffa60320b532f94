import { ForeignConnection } from "../engine/connection.ts";
import type { SamovarError } from "../engine/errors.ts";
import { Refusal } from "../kettle/refusals.ts";

/** How a folder's Kettle files fare. */
export interface KettleCensus {
  readonly files: number;
  readonly opening: number;
  /** With how many files each blocks, most first. */
  readonly blockers: readonly (readonly [what: string, files: number])[];
}

/** Takes each file's problems, with those of the files that it runs. */
export function censusOf(files: readonly (readonly SamovarError[])[]): KettleCensus {
  const blocked = new Map<string, number>();
  for (const problems of files) {
    const blockers = new Set(problems.flatMap(blockerOf));
    for (const blocker of blockers) blocked.set(blocker, (blocked.get(blocker) ?? 0) + 1);
  }
  return {
    files: files.length,
    opening: files.filter((problems) => problems.length === 0).length,
    blockers: [...blocked].sort(([a, ofA], [b, ofB]) => ofB - ofA || (a < b ? -1 : 1)),
  };
}

function blockerOf(problem: SamovarError): string[] {
  if (problem instanceof ForeignConnection) return [`${problem.type} connections`];
  return problem instanceof Refusal ? [problem.blocker] : [];
}
