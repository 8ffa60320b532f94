import { readFileSync, statSync } from "node:fs";
import { orderedRecord } from "../../engine/raw_options.ts";
import { childFileOf, childPathOf } from "../children.ts";
import { countOf } from "../connections.ts";
import { lenient } from "../text.ts";
import type { KettleEntry } from "./entry.ts";

export const transformation = childEntry("transformation", ["TRANS", "PIPELINE"], "Transformation");
export const job = childEntry("job", ["JOB", "WORKFLOW"], "Job");

/** Get system info reads arguments, a script can, and a child's children are handed them. */
const READS_ARGUMENTS = /command line argument|getArguments|<type>(TRANS|JOB|SHELL|\w*Mapping|\w*Executor)</i;

function mayReadArguments(path: string | undefined): boolean {
  if (!path || !statSync(path, { throwIfNoEntry: false })?.isFile()) return true;
  return READS_ARGUMENTS.test(readFileSync(path, "utf8"));
}

function childEntry(kind: "transformation" | "job", ids: readonly string[], title: string): KettleEntry {
  return {
    ids,
    title,
    becomes: [kind],
    notes: [
      "It runs here, whatever its run configuration, and logs to the job's log and not to a file.",
      "It does not clear the result files, and adds only those that the child wrote.",
      "The job always waits for it.",
      "A field reaches a parameter without its mask, and stays a value: it is bound in SQL.",
      "Remote servers and clusters are refused, and so are arguments, unless the child has no way to read them.",
    ],
    inert: [
      ...["set_logfile", "add_date", "add_time", "set_append_logfile", "create_parent_folder", "logging_remote_work"],
      ...["params_from_previous", "clear_files", "follow_abort_remote", "expand_remote_job", "pass_export"],
      ...["wait_until_finished", "force_separate_logging"],
    ],
    lower(xml, file) {
      const server = xml.child("slave_server_name"), timeout = xml.child("wait_timeout");
      if (server.text()) throw server.unsupported("Running on a remote server");
      if (countOf(timeout)) throw timeout.unsupported("A time limit for the child");
      const argument = xml.children.filter((each) => /^argument\d+$/.test(each.tag) && each.text())
        .concat(xml.flag("arg_from_previous") ? xml.child("arg_from_previous") : []).at(0);
      if (argument && mayReadArguments(childPathOf(file, xml, kind))) {
        throw argument.unsupported("Passing arguments", "use parameters");
      }
      const forEachRow = xml.flag("exec_per_row") || undefined, clears = xml.flag("clear_rows");
      const variables = xml.all("parameters/parameter").filter((each) => each.text("name")).map((each) => {
        const field = each.text("stream_name")?.trim();
        // Only a run for each row has a row to take a field from.
        return [
          each.required("name"),
          !field ? lenient(each.text("value") ?? "") : forEachRow ? { field } : "",
        ] as const;
      });
      return [{
        type: kind,
        file: childFileOf(file, xml, kind),
        forEachRow,
        rowVariables: forEachRow && false,
        variables: variables.length > 0 ? orderedRecord(variables) : undefined,
        parametersFrom: xml.flag("parameters/pass_all_parameters") === false ? "none" : "project",
        resultFiles: "add",
        clearRows: clears && !forEachRow || undefined,
      }];
    },
  };
}
