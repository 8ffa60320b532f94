import { orderedRecord } from "../../engine/raw_options.ts";
import { countOf } from "../connections.ts";
import { levelOf } from "../steps/control/logging.ts";
import { scopeOf } from "../steps/control/variables.ts";
import { hasVariables, lenient, pathOf } from "../text.ts";
import type { KettleEntry, NativeEntry } from "./entry.ts";

export const success: KettleEntry = {
  ids: ["SUCCESS"],
  title: "Success",
  becomes: ["success"],
  notes: ["It does not undo the failure of an earlier branch."],
  lower: () => [],
};

export const abort: KettleEntry = {
  ids: ["ABORT"],
  title: "Abort job",
  becomes: ["abort"],
  inert: ["always_log_rows"],
  lower: (xml) => [{ type: "abort", message: lenient(xml.text("message") ?? "") || undefined, halt: true }],
};

export const writeToLog: KettleEntry = {
  ids: ["WRITE_TO_LOG", "MSGBOX_INFO"],
  title: "Write to log, Display msgbox info",
  becomes: ["log"],
  lower(xml) {
    const parts = [xml.text("logsubject", "titremessage"), xml.text("logmessage", "bodymessage")];
    const level = levelOf(xml.child("loglevel"));
    return level === null ? [] : [{ type: "log", message: lenient(parts.filter(Boolean).join(": ")), level }];
  },
};

export const delay: KettleEntry = {
  ids: ["DELAY"],
  title: "Wait for",
  becomes: ["delay"],
  lower(xml) {
    const unit = xml.child("scaletime").choice({ 0: "s", 1: "m", 2: "h" }, "s");
    return [{ type: "delay", duration: `${countOf(xml.child("maximumTimeout")) ?? 0}${unit}` }];
  },
};

export const setVariables: KettleEntry = {
  ids: ["SET_VARIABLES"],
  title: "Set variables",
  becomes: ["set-variables"],
  notes: ["A value's own variables are always replaced as it is set. The scope JVM ends with the run at the top."],
  inert: ["replacevars"],
  lower(xml) {
    const file = xml.text("filename")?.trim(), runs: { scope: string; variables: Map<string, string> }[] = [];
    for (const field of xml.all("fields/field").filter((each) => each.text("variable_name"))) {
      const name = field.required("variable_name"), scope = scopeOf(field.child("variable_type"));
      if (hasVariables(name)) throw field.child("variable_name").unsupported("A variable in a variable's name");
      if (runs.at(-1)?.scope !== scope || runs.at(-1)!.variables.has(name)) runs.push({ scope, variables: new Map() });
      runs.at(-1)!.variables.set(name, lenient(field.text("variable_value") ?? ""));
    }
    const setting = (scope: string, options: object): NativeEntry => (
      { type: "set-variables", ...options, scope: scope === "current-job" ? undefined : scope }
    );
    return [
      ...file ? [setting(scopeOf(xml.child("file_variable_type")), { file: pathOf(file) })] : [],
      ...runs.map(({ scope, variables }) => setting(scope, { variables: orderedRecord([...variables]) })),
    ];
  },
};
