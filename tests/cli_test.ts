import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import {
  freePort,
  PASSWORD,
  range,
  samovar,
  serve,
  startProcess,
  startSamovar,
  tempProject,
  until,
} from "./support/project.ts";

const sales = {
  transformation: "sales",
  parameters: { LEAST: { default: "-9" } },
  steps: [
    {
      name: "grid",
      type: "data-grid",
      fields: { item: "string", qty: "integer" },
      rows: [["=1+1", -2], ["", null], [null, 30], ["a,\u001b[2J", 4]],
    },
    { name: "enough", type: "filter", where: "qty >= CAST('${LEAST}' AS integer)" },
  ],
  services: [{ name: "sales", step: "enough" }],
};

const numbers = (options: object, ...more: object[]) => ({
  transformation: "numbers",
  steps: [{ name: "rows", type: "generate-rows", fields: { n: "row_number" }, ...options }, ...more],
});
const ticks = { ...numbers({ rate: 100 }), services: [{ name: "ticks", step: "rows", streaming: {} }] };

function recorded(project: { path(name: string): string }) {
  using mart = new DatabaseSync(project.path(".samovar/mart.db"), { readOnly: true });
  return mart.prepare(`SELECT executor_name, execution_status, failed_step FROM fact_execution
    JOIN dim_execution USING (execution_tk) JOIN dim_executor USING (executor_tk) ORDER BY 1, 2`).all().map(
    Object.values,
  );
}

Deno.test("bad usage exits 2 with a message on stderr, and help exits 0", async () => {
  const cases: [string[], RegExp][] = [
    [[], /Usage: samovar/],
    [["serv"], /Did you mean serve/],
    [["serve", "--pg-port", "70000"], /0 to 65535/],
    [["run", "a.yaml", "--param", "DAY"], /NAME=VALUE/],
    [["run", "a.yaml", "--engine", "flink"], /local, spark/],
    [["sql", "SELECT 1", "--follow"], /--follow needs a window/],
    [["sql", "SELECT 1", "--size", "5"], /add --follow/],
    [["sql", "SELECT 1", "--size", "soon"], /--size takes/],
    [["sql", "SELECT 1", "--dir", ".", "--url", "http://127.0.0.1:1"], /cannot be used with/],
    [["sql", "SELECT 1", "--url", "http://ann:hunter2@127.0.0.1:1"], /^(?!.*hunter2).*takes no credentials/s],
  ];
  for (const [args, message] of cases) {
    const { code, stdout, stderr } = await samovar(args);
    assert.deepEqual([code, stdout], [2, ""], stderr);
    assert.match(stderr, message);
  }
  const help = await samovar(["sql", "--help"]);
  assert.equal(help.code, 0);
  assert.match(help.stdout, /Examples:/);
});

Deno.test("run prints a step in each format, counts on stderr, and records itself in its project", async () => {
  using project = tempProject({ "samovar.yaml": "timeZone: UTC", "shop/sales.yaml": sales });
  const print = (...args: string[]) => samovar(["run", project.path("shop/sales.yaml"), "--print", ...args]);
  const table = await print("grid");
  assert.deepEqual(table.stdout.split("\n"), [
    "item          qty",
    "-----------  ----",
    "=1+1           -2",
    "             NULL",
    "NULL           30",
    "a,\\u001b[2J     4",
    "",
  ]);
  assert.match(table.stderr, /^enough +0 +4 +3 /m);
  assert.equal(
    (await print("grid", "--format", "csv")).stdout,
    `item,qty\r\n'=1+1,-2\r\n"",\r\n,30\r\n"a,\u001b[2J",4\r\n`,
  );
  assert.deepEqual(JSON.parse((await print("enough", "--format", "json", "--param", "LEAST=5")).stdout), {
    columns: [{ name: "item", type: "string" }, { name: "qty", type: "integer" }],
    rows: [[null, 30]],
  });
  assert.deepEqual(recorded(project), range(0, 3).map(() => ["sales", "end", null]));
  assert.equal(Deno.statSync(project.path(".samovar")).mode! & 0o777, 0o700);
  assert.equal(Deno.readTextFileSync(project.path(".samovar/.gitignore")), "*\n");
});

Deno.test("a run that fails after its first rows leaves JSON that does not parse", async () => {
  const divide = { name: "divide", type: "calculate", fields: { n: "1 / (n - 90000)" } };
  using project = tempProject({ "a.yaml": numbers({ count: 100_000 }, divide) });
  const { code, stdout, stderr } = await samovar([
    "run",
    project.path("a.yaml"),
    "--print",
    "divide",
    "--format",
    "json",
  ]);
  assert.equal(code, 1);
  assert.match(stdout, /^{"columns"/);
  assert.throws(() => JSON.parse(stdout));
  assert.match(stderr, /by zero/);
  assert.deepEqual(recorded(project), [["numbers", "error", "divide"]]);
});

Deno.test("Ctrl-C ends a stream well, and a finite run as unfinished", async () => {
  for (const count of [undefined, 1_000_000]) {
    using project = tempProject({ "a.yaml": numbers({ rate: 100, count }) });
    await using run = startSamovar(["run", project.path("a.yaml"), "--print", "rows", "--format", "json"]);
    await until("rows", () => run.output.stdout);
    assert.equal(await run.kill("SIGINT"), count ? 1 : 0, run.output.stderr);
    if (count) assert.throws(() => JSON.parse(run.output.stdout));
    else assert.deepEqual(JSON.parse(run.output.stdout).rows[0], [1]);
    assert.match(run.output.stderr, count ? /stopped before it finished/ : /^rows +\d/m);
    assert.deepEqual(recorded(project), [["numbers", "stop", null]]);
  }
});

Deno.test("a closed stdout ends a command quietly", async () => {
  using project = tempProject({
    "a.yaml": numbers({ count: 1e12 }),
    "ticks.yaml": { ...ticks, transformation: "ticks" },
  });
  for (
    const args of [
      ["run", project.path("a.yaml"), "--print", "rows"],
      ["sql", "SELECT n FROM ticks", "--dir", project.directory, "--size", "2", "--follow", "--log-level", "warn"],
    ]
  ) {
    const pipeline = ["-o", "pipefail", "-c", '"$@" | head -1', "-", Deno.execPath(), "run", "-A", "main.ts", ...args];
    await using shell = startProcess("bash", pipeline);
    assert.deepEqual([await shell.exited, shell.output.stderr], [0, ""]);
  }
});

Deno.test("a data folder that cannot be made is a warning to run", async () => {
  using project = tempProject({ "sales.yaml": sales, "file": "" });
  const { code, stderr } = await samovar(["run", project.path("sales.yaml"), "--data", project.path("file/data")]);
  assert.equal(code, 0);
  assert.match(stderr, /warn +Cannot write to the mart: Cannot create the data folder/);
});

Deno.test("runs, queries and a server may race to create one data folder", async () => {
  using project = tempProject({ "sales.yaml": sales, "a.yaml": numbers({ count: 3 }) });
  const commands = Promise.all([
    ...range(0, 4).map(() => samovar(["run", project.path("a.yaml")])),
    ...range(0, 2).map(() => samovar(["sql", "SELECT * FROM sales", "--dir", project.directory])),
  ]);
  await using server = await serve(project.directory);
  await server.rows("SELECT * FROM sales");
  for (const { code, stderr } of await commands) assert.deepEqual([code, /warn/.test(stderr)], [0, false], stderr);
  assert.equal(await server.kill("SIGTERM"), 0);
  assert.deepEqual(recorded(project), [
    ...range(0, 4).map(() => ["numbers", "end", null]),
    ...range(0, 3).map(() => ["sales", "end", null]),
  ]);
});

Deno.test("sql answers, follows and points at faults alike from a folder and from a server", async () => {
  using project = tempProject({ "sales.yaml": sales, "ticks.yaml": ticks });
  await using server = await serve(project.directory);
  for (const where of [["--dir", project.directory], ["--url", server.url]]) {
    const options = [...where, "--param", "LEAST=0", "--max-rows", "1", "--format", "csv"];
    const result = await samovar(["sql", "SELECT qty, qty / 8.0 AS part FROM sales ORDER BY 1", ...options]);
    assert.match(result.stdout, /^qty,part\r\n4,0\.50*\r\n$/, result.stderr);

    const typo = await samovar(["sql", "SELECT item,\n\tqyt FROM sales", ...where]);
    assert.deepEqual([typo.code, typo.stdout], [1, ""]);
    assert.match(typo.stderr, /\n {3}qyt FROM sales\n {3}\^\n$/);

    const window = ["--size", "5", "--follow", "--format", "json"];
    await using follow = startSamovar(["sql", "SELECT COUNT(*) FROM ticks", ...where, ...window]);
    await until("two windows", () => follow.output.stdout.split("\n").length > 2);
    assert.equal(await follow.kill("SIGINT"), 0, follow.output.stderr);
    const [first, second] = follow.output.stdout.trim().split("\n").map((line) => JSON.parse(line));
    assert.deepEqual([second.start, second.end, second.rows], [first.end, first.end + 5, [[5]]]);
  }

  for (const more of [[], ["--size", "1s", "--follow"]]) {
    const refused = await samovar(["sql", "SELECT n FROM ticks", "--url", server.url, ...more], {
      SAMOVAR_PASSWORD: "wrong",
    });
    assert.equal(refused.code, 1);
    assert.match(refused.stderr, /^error: .*(credentials|password)/i);
  }
  const window = ["--size", "200ms", "--follow", "--format", "csv"];
  await using orphan = startSamovar(["sql", "SELECT COUNT(*) AS n FROM ticks", "--url", server.url, ...window]);
  await until(
    "a window",
    () => /^window_start,window_end,window_complete,n\r\n.*Z,.*Z,\w+,\d+\r\n/.test(orphan.output.stdout),
  );
  await server.kill("SIGTERM");
  assert.equal(await orphan.exited, 1);
});

Deno.test("serve shows a generated password once, even if its port is taken, and no link off a terminal", async () => {
  using project = tempProject({ "ticks.yaml": ticks });
  const env = { SAMOVAR_ADMIN_PASSWORD: "" };
  using taken = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const first = await samovar(["serve", project.directory, "--port", `${taken.addr.port}`, "--pg-port", "0"], env);
  assert.equal(first.code, 1);
  assert.match(first.stderr, /port is in use/);
  const password = /once: (\S+)/.exec(first.stdout)![1];

  const port = freePort(), url = `http://127.0.0.1:${port}`;
  await using second = startSamovar(["serve", project.directory, "--port", `${port}`, "--pg-port", "0"], env);
  await until("the URL", () => second.output.stdout);
  const signedIn = await samovar(["sql", "SELECT 1", "--url", url], { SAMOVAR_PASSWORD: password });
  assert.equal(signedIn.code, 0, signedIn.stderr);
  assert.equal(await second.kill("SIGINT"), 0);
  const announced = `Serving ${project.directory} at ${url}\nPostgreSQL clients connect to port N\n`;
  assert.equal(second.output.stdout.replace(/\d+\n$/, "N\n"), announced);
  assert.ok(![password, PASSWORD].some((secret) => second.output.stderr.includes(secret)));
  assert.deepEqual(recorded(project).at(-1), ["numbers", "stop", null]);
});

Deno.test("check and run place each problem, and neither makes a data folder for it", async () => {
  using project = tempProject({ "sales.yaml": sales });
  assert.equal((await samovar(["check", project.directory])).code, 0);
  project.write("a.yaml", "transformation: a\nsteps:\n  - name: x\n    type: fliter\n");
  const checked = await samovar(["check", project.directory]);
  const ran = await samovar(["run", project.path("a.yaml")]);
  assert.deepEqual([checked.code, ran.code, ran.stderr], [1, 1, checked.stdout]);
  assert.match(checked.stdout, /^\S*a\.yaml:4:11: .*fliter.*\n$/);
  assert.ok(!existsSync(project.path(".samovar")));
});
