import { convertFile } from "../services/convert.ts";
import type { Assignments } from "./arguments.ts";
import { print } from "./terminal.ts";

export async function convert(file: string, options: { param?: Assignments; var?: Assignments }): Promise<void> {
  await print(await convertFile(file, { parameters: options.param, variables: options.var }));
}
