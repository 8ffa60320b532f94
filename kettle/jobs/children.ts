import { orderedRecord } from "../../engine/raw_options.ts";
import { childFileOf } from "../children.ts";
import { countOf } from "../connections.ts";
import { lenient } from "../text.ts";
import type { KettleEntry } from "./entry.ts";

export const transformation = childEntry("transformation", ["TRANS", "PIPELINE"], "Transformation");
export const job = childEntry("job", ["JOB", "WORKFLOW"], "Job");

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
      "Arguments, remote servers and clusters are refused.",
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
      const argument = xml.children.find((each) => /^argument\d+$/.test(each.tag) && each.text());
      if (argument) throw argument.unsupported("Passing arguments", "use parameters");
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
