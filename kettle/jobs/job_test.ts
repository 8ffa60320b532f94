import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { describeError } from "../../engine/errors.ts";
import { problemsOf } from "../../engine/problems.ts";
import { ProjectLauncher } from "../../services/launcher.ts";
import { Project } from "../../services/project/project.ts";
import { requireSound } from "../../services/runs/jobs.ts";
import { dataGrid, ktr, xml } from "../../tests/support/kettle.ts";
import { tempProject } from "../../tests/support/project.ts";
import { readKettle } from "../mod.ts";

type Entry = { name: string; type: string; [option: string]: unknown };

/** A hop is `a>b` on success, `a!b` on failure, `a*b` always, or `a-b` disabled. By default they form a chain. */
function kjb(entries: Entry[], hops?: string, start = {}) {
  const entry = [{ name: "S", type: "SPECIAL", start: true, ...start }, ...entries];
  const written = hops?.split(" ") ?? entries.map(({ name }, i) => `${entry[i].name}${i ? ">" : "*"}${name}`);
  const hop = written.map((text) => {
    const [from, mark, to] = text.split(/([>!*-])/);
    return { from, to, enabled: mark !== "-", evaluation: mark !== "!", unconditional: mark === "*" };
  });
  return xml({ job: { name: "j", entries: { entry }, hops: { hop } } });
}

async function run(text: string, files: Record<string, string> = {}, look = (_: (name: string) => string) => {}) {
  using folder = tempProject({ ...files, "main.kjb": text });
  const project = await Project.open(folder.directory), ran: string[] = [], logged: string[] = [];
  const job = await project.load(folder.path("main.kjb"));
  if (job.kind === "job") await requireSound(project, job);
  const { success, error, files: found } = await new ProjectLauncher(project).launch(job.file, {
    log: (level, line) => level !== "debug" && logged.push(line),
    listener: (event) => event.type === "entry" && event.entry.name !== "S" && ran.push(event.entry.name),
  });
  look(folder.path);
  return {
    success,
    files: found.map((file) => basename(file)),
    ran: ran.join(" "),
    logged: logged.join("\n"),
    why: error ? describeError(error) : "",
  };
}

const ok = (name: string, more = {}) => ({ name, type: "SUCCESS", ...more });
const no = (name: string) => ({ name, type: "FILE_EXISTS", filename: "nothing" });
const bad = (name: string) => ({ name, type: "CREATE_FOLDER", foldername: ".", fail_of_folder_exists: true });
const dummy = (name: string) => ({ name, type: "SPECIAL", start: false, dummy: true });
const say = (name: string, logmessage: string) => ({ name, type: "WRITE_TO_LOG", logmessage });

const FLOWS: [what: string, entries: Entry[], hops: string, ran: string, success: boolean][] = [
  ["branches run depth first, in hop order", [ok("a"), ok("b"), ok("c")], "S*b S*a b>c", "b c a", true],
  ["an entry reached twice runs twice", [ok("a"), ok("b"), ok("c")], "S*a S*b a>c b>c", "a c b c", true],
  ["a disabled hop cuts off even what is not supported", [ok("a"), { name: "m", type: "MAIL" }], "S*a a-m", "a", true],
  ["a failure hop takes the failure up", [bad("a"), ok("b"), ok("c")], "S*a a>b a!c", "a c", true],
  ["a Dummy keeps the failure", [bad("a"), dummy("d")], "S*a a!d", "a d", false],
  ["a Dummy has only unconditional hops", [dummy("d"), ok("a"), ok("b")], "S*d d>a d*b", "d b", true],
  ["a last no fails the job", [ok("a"), no("b")], "S*a S*b", "a b", false],
  ["an earlier no does not", [ok("a"), no("b")], "S*b S*a", "b a", true],
  ["an earlier error does", [ok("a"), bad("b")], "S*b S*a", "b a", false],
  ["Abort ends every branch", [{ name: "x", type: "ABORT" }, ok("a")], "S*x S*a", "x", false],
  [
    "parallel branches overlap, and are awaited",
    [ok("p", { parallel: true }), ok("a"), ok("b"), ok("c"), ok("z")],
    "S*p S*z p>a p>b a>c",
    "p a b c z",
    true,
  ],
  [
    "a loop goes round",
    [no("a"), { name: "b", type: "CREATE_FILE", filename: "nothing" }, ok("c")],
    "S*a a!b b>a a>c",
    "a b a c",
    true,
  ],
];
for (const [what, entries, hops, ran, success] of FLOWS) {
  Deno.test(what, async () => {
    const result = await run(kjb(entries, hops));
    assert.deepEqual([result.ran, result.success], [ran, success], result.why);
  });
}

const showing = (logmessage: string, ...parameter: object[]) =>
  ktr([dataGrid("g", { n: "Integer" }, [[1]]), { name: "w", type: "WriteToLog", logmessage }], {
    info: { name: "show", parameters: { parameter } },
  });

Deno.test("a child gets undeclared parameters, a row's fields, and its defaults where values are blank", async () => {
  const parameter = [{ name: "A", stream_name: "x" }, { name: "B", value: "" }, { name: "C", value: "${FROM_FILE}" }];
  const files = {
    "kettle.properties": "FROM_FILE = caf\\u00e9\nD: project",
    "rows.ktr": ktr([dataGrid("g", { x: "String" }, [["p"], ["q"]]), { name: "r", type: "RowsToResult" }]),
    "etl/show.ktr": showing("${A} ${B} ${C} ${D} ${x}", { name: "B", default_value: "b" }, {
      name: "D",
      default_value: "d",
    }),
  };
  for (const [pass_all_parameters, d] of [[true, "project"], [false, "d"]]) {
    const { logged, why } = await run(
      kjb([{ name: "rows", type: "TRANS", filename: "${Internal.Job.Filename.Directory}\\rows.ktr" }, {
        name: "each",
        type: "TRANS",
        specification_method: "rep_name",
        transname: "show",
        directory: "/public/etl",
        exec_per_row: true,
        parameters: { pass_all_parameters, parameter },
      }]),
      files,
    );
    assert.deepEqual(logged.match(/^.*(?=: n)/gm), ["p", "q"].map((a) => `${a} b café ${d} \${x}`), why + logged);
  }
});

Deno.test("a name that two files of the project have is refused", async () => {
  const job = kjb([{ name: "t", type: "TRANS", transname: "show", directory: "/" }]);
  const files = { "a/show.ktr": showing(""), "b/show.ktr": showing("") };
  await assert.rejects(run(job, files), /could be any of "a\/show.ktr", "b\/show.ktr"/);
});

Deno.test("variables are set by a transformation, a file and an entry", async () => {
  const field = [
    { field_name: "d", variable_name: "DAY", variable_type: "ROOT_JOB" },
    { field_name: "s", variable_name: "NONE", variable_type: "PARENT_JOB", default_value: "unused" },
  ];
  const set = ktr([
    dataGrid("g", { d: { type: "Date", format: "yyyyMMdd" }, s: "String" }, [["20240229", null]]),
    { name: "v", type: "SetVariable", use_formatting: true, fields: { field } },
  ]);
  const { logged, why } = await run(
    kjb([
      { name: "t", type: "TRANS", filename: "${Internal.Entry.Current.Directory}/set" },
      {
        name: "v",
        type: "SET_VARIABLES",
        filename: "x.properties",
        fields: { field: { variable_name: "B", variable_value: "${A}!" } },
      },
      say("w", "${DAY}[${NONE}]${B}${UNSET}"),
    ]),
    { "set.ktr": set, "x.properties": "# note\nA=a" },
  );
  assert.equal(logged, "w: 20240229[]a!${UNSET}", why);
});

Deno.test("Simple evaluation compares as Kettle does", async () => {
  const cases: [object, boolean][] = [
    [{ successcondition: "equal", comparevalue: "10" }, true],
    [{ successcondition: "inlist", comparevalue: "1, 10 ,x" }, true],
    [{ successcondition: "notinlist", comparevalue: "1,100" }, true],
    [{ successcondition: "regexp", comparevalue: "\\d" }, false],
    [{ successcondition: "endswith", comparevalue: "0" }, true],
    [{ successcondition: "notstatwith", comparevalue: "1" }, false],
    [{ fieldtype: "number", successnumbercondition: "greater", comparevalue: "9" }, true],
    [{ fieldtype: "number", successnumbercondition: "between", minvalue: "1", maxvalue: "9.5" }, false],
    [{ fieldtype: "number", successnumbercondition: "inlist", comparevalue: "1,10.0" }, true],
    [{ fieldtype: "datetime", mask: "dd", successnumbercondition: "smaller", comparevalue: "11" }, true],
    [{ fieldtype: "boolean", successbooleancondition: "false" }, true],
    [{ successwhenvarset: true }, true],
    [{ successwhenvarset: true, variablename: "${M}" }, false],
  ];
  for (const [options, expected] of cases) {
    const entry = { name: "e", type: "SIMPLE_EVAL", valuetype: "variable", variablename: "N", ...options };
    const { success, why } = await run(kjb([entry]), { ".kettle/kettle.properties": "N=10" });
    assert.equal(success, expected, JSON.stringify(options) + why);
    if (!success) assert.match(why, /is not true/);
  }
});

Deno.test("files are copied and deleted by regular expression", async () => {
  const field = { source_filefolder: "EMPTY_SOURCE_URL-0-in", destination_filefolder: "out", wildcard: ".*\\.csv" };
  const job = kjb([
    { name: "c", type: "COPY_FILES", include_subfolders: true, fields: { field } },
    { name: "d", type: "DELETE_FILES", fields: { field: [{ name: "in", filemask: "a.*" }, { name: "none" }] } },
  ]);
  const files = { "in/a.csv": "new", "in/b.txt": "", "in/sub/a.csv": "deep", "out/a.csv": "old" };
  const { success, why } = await run(job, files, (path) => {
    assert.deepEqual(["out/a.csv", "out/sub/a.csv"].map((name) => Deno.readTextFileSync(path(name))), ["old", "deep"]);
    const left = ["in/a.csv", "in/b.txt", "in/sub/a.csv", "out/b.txt"].filter((name) => existsSync(path(name)));
    assert.deepEqual(left, ["in/b.txt", "in/sub/a.csv"]);
  });
  assert.ok(success, why);
});

Deno.test("an inserted script sees variables as values, and goes on after a failed command", async () => {
  const entry = { name: "sh", type: "SHELL", insertScript: true, script: `false\necho "\${A}" '<\${A}>' $B` };
  const { logged, why } = await run(kjb([entry]), { "kettle.properties": "A=it's; fine\nB=b" });
  assert.equal(logged, "sh: it's; fine <it's; fine> b", why);
});

Deno.test("a Start that repeats is a schedule", () => {
  const scheduleOf = (start: object) =>
    readKettle("/j.kjb", kjb([], undefined, { repeat: true, ...start })).value.schedule;
  assert.equal(scheduleOf({ schedulerType: 1, intervalMinutes: 15 }), "*/15 * * * *");
  assert.equal(scheduleOf({ schedulerType: 3, hour: 2, minutes: 30, weekDay: 1 }), "30 2 * * 1");
  assert.throws(() => scheduleOf({ schedulerType: 1, intervalMinutes: 7 }), /does not divide/);
});

Deno.test("entries and options that are not supported are all named", async () => {
  const job = kjb([{ name: "m", type: "MAIL" }, { name: "t", type: "TRANS", filename: "t.ktr", cluster: true }]);
  const refusals = await run(job).then(() => [], (error) => problemsOf(error).map(({ message }) => message));
  assert.deepEqual(refusals, [
    'Entry "m" (MAIL): This type of entry is not supported',
    'Entry "t" (TRANS): The option <cluster> is not supported',
  ]);
});

Deno.test("JavaScript sees rows and variables, and answers with its last value", async () => {
  const files = {
    "rows.ktr": ktr([dataGrid("g", { x: "String" }, [["p"], ["q"]]), { name: "r", type: "RowsToResult" }]),
  };
  const evaluating = (script: string) =>
    run(
      kjb([{ name: "t", type: "TRANS", filename: "rows.ktr" }, { name: "e", type: "EVAL", script }, say("w", "${N}")]),
      files,
    );
  const counted = await evaluating(`n = previous_result.getRows().size();
    parent_job.setVariable("N", n + parent_job.getVariable("UNSET", "!"));
    rows[1].getString("X", "").equals("q")`);
  assert.equal(counted.logged, "w: 2!", counted.why);
  assert.equal((await evaluating("rows.length > 2")).ran, "t e");
  assert.match((await evaluating("nothing()")).why, /nothing.* is not defined/);
  for (const script of ["errors == 0", "lines_read > 0", "new java.util.Date()", "parent_job.getVariable(name)"]) {
    await assert.rejects(evaluating(script), /in the script is not supported/, script);
  }
});

Deno.test("SQL comes from a file, and tables are looked for and emptied", async () => {
  const on = (name: string, type: string, more: object) => ({ name, type, connection: "db", ...more });
  const job = kjb([
    on("before", "TABLE_EXISTS", { tablename: "t" }),
    on("make", "SQL", { sqlfromfile: true, sqlfilename: "make.sql", useVariableSubstitution: true }),
    on("after", "TABLE_EXISTS", { tablename: "t" }),
    on("empty", "TRUNCATE_TABLES", { fields: { field: { name: "t" } } }),
    on("again", "SQL", { sql: "INSERT INTO t VALUES (1)" }),
  ], "S*before before!make make>after after>empty empty>again")
    .replace(
      "</job>",
      `${xml({ connection: { name: "db", type: "SQLITE", access: "Native", database: "a.db" } })}</job>`,
    );
  const files = {
    "kettle.properties": "T=t",
    "a.db": "",
    "make.sql": "CREATE TABLE ${T} (n int PRIMARY KEY); INSERT INTO t VALUES (1);",
  };
  const { ran, success, why } = await run(job, files);
  assert.deepEqual([ran, success], ["before make after empty again", true], why);
});

Deno.test("a wait ends when another branch makes the file", async () => {
  const { ran, success } = await run(kjb([
    ok("p", { parallel: true }),
    { name: "wait", type: "WAIT_FOR_FILE", filename: "flag", maximum_timeout: 0, check_cycle_time: 1 },
    { name: "make", type: "CREATE_FILE", filename: "flag" },
  ], "S*p p>wait p>make"));
  assert.deepEqual([ran.split(" ").sort(), success], [["make", "p", "wait"], true]);
});

Deno.test("result files add up, from the entries that are set to give them", async () => {
  const { files } = await run(kjb([
    { name: "a", type: "CREATE_FILE", filename: "a", add_filename_result: true },
    { name: "b", type: "CREATE_FILE", filename: "b" },
    { name: "there", type: "FILE_EXISTS", filename: "b" },
    {
      name: "add",
      type: "ADD_RESULT_FILENAMES",
      fields: { field: [{ name: ".", filemask: ".*kjb" }, { name: "none" }] },
    },
  ]));
  assert.deepEqual(files, ["a", "main.kjb"]);
});

Deno.test("a child that is not where its author had it is looked for by the end of its path", async () => {
  const child = ktr([dataGrid("in", { n: "Integer" }, [[1]])]);
  const files = { "load.ktr": "<broken>", "steps/load.ktr": child, "other/far.ktr": child };
  const calling = (filename: string) => run(kjb([{ name: "t", type: "TRANS", filename }]), files);
  assert.ok((await calling("C:\\Users\\ann\\etl\\steps\\load.ktr")).success);
  assert.ok((await calling("file:///nowhere/etl/steps/load.ktr")).success);
  await assert.rejects(calling("/nowhere/far.ktr"), /There is no file "\/nowhere\/far.ktr"/);
});

Deno.test("of a repository's two files that differ only in case, the one that is spelt alike is run", async () => {
  const files = { "a/Load.ktr": ktr([dataGrid("in", { n: "Integer" }, [[1]])]), "b/load.ktr": "<broken>" };
  assert.ok((await run(kjb([{ name: "t", type: "TRANS", transname: "Load", directory: "/" }]), files)).success);
});

Deno.test("arguments are refused only for a child that could read them", async () => {
  const text = kjb([{ name: "t", type: "TRANS", filename: "t.ktr", argument0: "a", arg_from_previous: true }]);
  const asking = (type: string) => ktr([{ name: "i", type: "SystemInfo", fields: { field: { name: "a", type } } }]);
  assert.ok((await run(text, { "t.ktr": asking("system date (fixed)") })).success);
  await assert.rejects(run(text, { "t.ktr": asking("command line argument 1") }), /Passing arguments/);
});

Deno.test("Check DB connections fails at one that cannot be opened", async () => {
  const entry = { name: "c", type: "CHECK_DB_CONNECTIONS", connections: { connection: { name: "db", waitfor: 0 } } };
  const opens = async (file: string) =>
    (await run(kjb([entry]), { "a.db": "", "samovar.yaml": `connections: {db: {type: sqlite, file: ${file}}}` }))
      .success;
  assert.deepEqual([await opens("a.db"), await opens("samovar.yaml/a.db")], [true, false]);
});

Deno.test("a transformation's script sets a variable for the job", async () => {
  const jsScript = { jsScript_type: 0, jsScript_script: `setVariable("N", getVariable("N", "") + s, "r")` };
  const script = { name: "js", type: "ScriptValueMod", compatible: false, jsScripts: { jsScript } };
  const files = { "set.ktr": ktr([dataGrid("in", { s: "String" }, [["a"], ["b"]]), script]) };
  const { logged, why } = await run(kjb([{ name: "t", type: "TRANS", filename: "set.ktr" }, say("w", "${N}")]), files);
  assert.equal(logged, "w: ab", why);
});
