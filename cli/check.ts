import type { Log } from "../engine/log.ts";
import { checkPaths } from "../services/check.ts";
import type { Assignments } from "./arguments.ts";
import { problemLine } from "./failure.ts";
import { counted, ignoreClosedOutput, printLines, tell } from "./terminal.ts";

export async function check(paths: string[], options: { var?: Assignments }, log: Log): Promise<number> {
  const { files, problems } = await checkPaths(paths.length > 0 ? paths : ["."], { variables: options.var });
  await printLines(problems.map(problemLine)).catch(ignoreClosedOutput);
  if (files === 0 && problems.length === 0) log("warn", "Found no transformation or job to check");
  else tell(`Checked ${counted(files, "file")}: ${counted(problems.length, "problem")}`);
  return problems.length > 0 ? 1 : 0;
}
