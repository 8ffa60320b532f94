import { connectionOf, declaredTypeOf } from "../../connections.ts";
import type { KettleStep } from "../../step.ts";
import { commitOption, Sending, sendingOptions, statementOptions } from "./options.ts";

export const callProcedure: KettleStep = {
  ids: ["DBProc"],
  title: "Call DB procedure",
  becomes: ["execute-sql"],
  notes: [
    "A result and OUT arguments are refused. The connection must be the file's own, to PostgreSQL.",
    "With auto commit, calls are committed a batch at a time.",
  ],
  input: "optional",
  perRow: true,
  lower(step) {
    const { xml, file } = step, connection = xml.child("connection"), result = xml.child("result/name");
    if (declaredTypeOf(file, connection) !== "postgres") {
      throw connection.unsupported("Calling a procedure other than in the file's own PostgreSQL");
    }
    if (result.text()) throw result.unsupported("A procedure's result");
    const listed = xml.all("lookup/arg"), commits = xml.flag("auto_commit") !== false;
    for (const each of listed) each.child("direction").choice({ IN: true });
    // What the JDBC driver makes of a call.
    const statement = statementOptions(
      `SELECT * FROM ${xml.required("procedure")}(${listed.map(() => "?").join(", ")})`,
      true,
    );
    if (step.sources.length === 0 && listed.length === 0) {
      return step.add("execute-sql", undefined, {
        connection: connectionOf(file, connection),
        ...statement,
        first: true,
      }, []);
    }
    const sending = new Sending(step);
    return sending.add("execute-sql", {
      ...sendingOptions(step),
      ...statement,
      fields: listed.map((each) => sending.nameOf(step.field(sending.input, each.child("name")))),
      ...commits ? { commit: "batch" } : commitOption(step),
    }).rows;
  },
};
