import type { JSX } from "preact";
import type { FileProblemJson } from "../../wire/files.ts";
import { pageOf } from "./file_api.ts";

/** A problem outside the file `within` links to its own. */
export function Problems({ problems, within }: { problems: readonly FileProblemJson[]; within: string }): JSX.Element {
  return (
    <ul class="file-problems" aria-label="Problems" hidden={problems.length === 0}>
      {problems.map(({ path, line, column, message }, i) => (
        <li key={i}>
          <code>{path !== within && <a href={pageOf(path)}>{path}:</a>}{line}:{column}</code> {message}
        </li>
      ))}
    </ul>
  );
}
