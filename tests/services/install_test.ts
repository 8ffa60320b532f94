import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { connect } from "../../client/mod.js";
import { findProgram } from "../support/programs.ts";
import { PASSWORD, ROOT, SERVE_TASK, startProcess, tempProject, until } from "../support/project.ts";

const run = (cwd: string, command: string, ...args: string[]) =>
  execFileSync(command, args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] }).trim();
const ANY_PORTS = ["--port", "0", "--pg-port", "0"];

const NODE_SCRIPT = `
  import { connect } from "samovar";
  const samovar = connect({ url: process.argv[2], username: "admin", password: process.env.SAMOVAR_ADMIN_PASSWORD });
  for await (const { end, rows } of samovar.subscribe("SELECT COUNT(*) FROM readings", { window: { mode: "time", size: 500 } })) {
    if (rows[0][0] === 0n) continue;
    console.log(end instanceof Date, typeof rows[0][0]);
    break;
  }`;

Deno.test("installing with npm, on a host with no Deno", async (test) => {
  using folder = tempProject({ "app/package.json": "{}", "app/follow.mjs": NODE_SCRIPT, "path/.keep": "" });
  const clone = folder.path("clone"), app = folder.path("app");
  const tracked = run(ROOT, "git", "ls-files", "--cached", "--others", "--exclude-standard").split("\n").filter((
    file,
  ) => existsSync(join(ROOT, file)));
  for (const file of tracked) cpSync(join(ROOT, file), join(clone, file));
  run(clone, "git", "init");
  run(clone, "git", "add", ".");
  run(
    clone,
    "git",
    "-c",
    "user.name=test",
    "-c",
    "user.email=test@example.com",
    "commit",
    "--no-gpg-sign",
    "-m",
    "All",
  );
  folder.write("clone/examples/.samovar/accounts.db", "private");

  for (const name of ["node", "dirname", "readlink"]) Deno.symlinkSync(findProgram(name)!, folder.path(`path/${name}`));
  const env = { PATH: folder.path("path"), DENO_DIR: folder.path("cache"), SAMOVAR_ADMIN_PASSWORD: PASSWORD };
  async function finish(command: string, ...args: string[]) {
    const { exited, output } = startProcess(command, args, env);
    return { code: await exited, ...output };
  }
  async function serveStarter(command: string, project: string) {
    const { code, stderr } = await finish(command, "init", project);
    assert.deepEqual({ code, stderr }, { code: 0, stderr: "" });
    const server = startProcess(command, ["serve", project, ...ANY_PORTS], env);
    const { output } = server, address = () => /at (http:\S+)/.exec(output.stdout)?.[1];
    await until("the server", () => address() || /^error/m.test(output.stderr), 60_000).catch(() => {});
    if (!address()) await server.kill().then(() => assert.fail(output.stderr));
    return { ...server, url: address()! };
  }

  await test.step("a tarball has the product, and no tests or data", () => {
    const [{ files }] = JSON.parse(run(clone, "npm", "pack", "--json", "--pack-destination", app));
    const product = tracked.filter((file) => !/^(tests|bench|scripts)\/|(^|\/)\.|_test\.ts$/.test(file));
    assert.deepEqual(files.map(({ path }: { path: string }) => path).sort(), product.sort());
  });

  await test.step("the tarball gives a command, a console and a library for Node", async () => {
    const tarball = [...Deno.readDirSync(app)].find(({ name }) => name.endsWith(".tgz"))!.name;
    run(app, "npm", "install", "--ignore-scripts", "--no-audit", "--prefer-offline", `./${tarball}`);
    const command = join(app, "node_modules/.bin/samovar");
    await using server = await serveStarter(command, folder.path("a project"));
    const [script] = /\/console\/main-\w+\.js/.exec(await (await fetch(server.url)).text())!;
    for (const path of ["/client.js", script]) {
      const response = await fetch(server.url + path);
      assert.ok(await response.text() && response.ok, path);
    }
    const node = await finish("node", "--experimental-websocket", join(app, "follow.mjs"), server.url);
    assert.equal(node.stdout, "true bigint\n", node.stderr);
    assert.equal(await server.kill("SIGTERM"), 0);
    assert.equal((await finish(command, "check", folder.path("missing"))).code, 1);
    assert.equal((await finish(command, "--no-such-option")).code, 2);
  });

  await test.step("a Git URL gives a global command, and a live window", async () => {
    const prefix = folder.path("global");
    run(app, "npm", "install", "--global", "--prefix", prefix, "--no-audit", "--prefer-offline", `git+file://${clone}`);
    await using server = await serveStarter(join(prefix, "bin/samovar"), folder.path("second"));
    const windows = connect({ url: server.url, username: "admin", password: PASSWORD }).subscribe(
      "SELECT device FROM readings WHERE device ~ 'sensor-\\d' ORDER BY 1",
      { window: { mode: "rows", size: 3 } },
    );
    for await (const window of windows) {
      assert.deepEqual("rows" in window && window.rows, [["sensor-0"], ["sensor-1"], ["sensor-2"]]);
      break;
    }
    assert.equal(await server.kill("SIGINT"), 0);
  });
});

const read = (file: string) => Deno.readTextFileSync(join(ROOT, file));

Deno.test("the launcher and the tasks give Deno the same permissions and memory flags", () => {
  const flagsIn = (text: string) => text.match(/--(allow|unstable|v8)-[\w=,-]+|(?<= )-A\b/g)?.sort();
  for (const text of [read("bin/samovar"), JSON.parse(read("deno.json")).tasks.samovar]) {
    assert.deepEqual(flagsIn(text), flagsIn(SERVE_TASK.join(" ")));
  }
});

Deno.test("package.json brings the Deno that CI tests, and nothing else", () => {
  const { dependencies, devDependencies, optionalDependencies } = JSON.parse(read("package.json"));
  assert.deepEqual(optionalDependencies, { deno: /DENO_VERSION=(\S+)/.exec(read(".ci/install"))![1] });
  assert.ok(!dependencies && !devDependencies, "Libraries belong in deno.json: add them with `deno task add`");
});
