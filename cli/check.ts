import type { Log } from "../engine/log.ts";
import { checkPaths } from "../services/check.ts";
import type { KettleCensus } from "../services/kettle_census.ts";
import type { Assignments } from "./arguments.ts";
import { problemLine } from "./failure.ts";
import { counted, ignoreClosedOutput, printLines, tell } from "./terminal.ts";

const MAX_BLOCKERS = 10;

export async function check(paths: string[], options: { var?: Assignments }, log: Log): Promise<number> {
  const { files, problems, unset, kettle } = await checkPaths(paths.length > 0 ? paths : ["."], {
    variables: options.var,
  });
  await printLines(problems.map(problemLine)).catch(ignoreClosedOutput);
  for (const problem of unset) log("warn", problemLine(problem));
  if (files === 0 && problems.length === 0) log("warn", "Found no transformation or job to check");
  else tell(`Checked ${counted(files, "file")}: ${counted(problems.length, "problem")}`);
  if (kettle.files > 0) tell(...censusLines(kettle));
  return problems.length > 0 ? 1 : 0;
}

function censusLines({ files, opening, blockers }: KettleCensus): string[] {
  const most = blockers.slice(0, MAX_BLOCKERS).map(([what, blocked]) => `  ${what}: ${counted(blocked, "file")}`);
  const heading = most.length > 0 ? ["Not supported, by the files that each blocks:"] : [];
  return [`${opening} of ${counted(files, "Kettle file")} ${opening === 1 ? "opens" : "open"}`, ...heading, ...most];
}
