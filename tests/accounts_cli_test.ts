import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import mqtt from "mqtt";
// @ts-types="@types/pg"
import pg from "pg";
import { createDataFolder } from "../cli/data_folder.ts";
import { certificates } from "./support/certificates.ts";
import { freePort, PASSWORD, ROOT, startSamovar, tempProject, until } from "./support/project.ts";

/** With no network at all, a guard that fails cannot open a port. */
const OFFLINE = ["--deny-net"];

function run(args: string[], { input = "", flags = [] as string[] } = {}) {
  const env = { ...Deno.env.toObject(), NO_COLOR: "1", SAMOVAR_ADMIN_PASSWORD: PASSWORD };
  const options = { cwd: ROOT, env, input, encoding: "utf8", timeout: 60_000 } as const;
  return spawnSync(Deno.execPath(), ["run", "-A", ...flags, "main.ts", ...args], options);
}

Deno.test("accounts and TLS from the command line", async (test) => {
  using keys = certificates();
  const port = freePort(), url = `mqtt://127.0.0.1:${port}`, ca = Deno.readTextFileSync(keys.ca);
  using project = tempProject({
    "samovar.yaml": { broker: { port } },
    "relay.yaml": {
      transformation: "relay",
      steps: [
        { name: "in", type: "mqtt-consumer", url, topics: ["in"], batch: { rows: 1 } },
        { name: "out", type: "mqtt-producer", url, topic: "out", message: { field: "message" } },
      ],
    },
    "readings.yaml": {
      transformation: "readings",
      steps: [{ name: "in", type: "mqtt-consumer", url, topics: ["out"], batch: { rows: 1 } }],
      services: [{ name: "readings", step: "in", access: ["viewers"], streaming: {} }],
    },
  });
  const local = ["--dir", project.directory], tls = ["--tls-cert", keys.server.cert, "--tls-key", keys.server.key];

  await test.step("before any server, a user is added with a password from stdin, never an argument", () => {
    const refused = run(["user", "add", "ana", "--password=spoken-aloud", ...local]);
    assert.deepEqual([refused.status, refused.stderr.includes("spoken")], [2, false]);
    const added = run(["user", "add", "ana", "--role", "viewers", ...local], { input: `${PASSWORD}\r\n` });
    assert.equal(added.stdout, "Added ana, with the role viewers\n", added.stderr);
  });

  await using server = startSamovar(["serve", project.directory, "--port", "0", "--pg-port", "0", ...tls]);
  await until("the server", () => /connect to port \d+/.test(server.output.stdout), 60_000);
  const address = server.output.stdout.match(/https:\S+/)![0], remote = ["--url", address, "--tls-ca", keys.ca];

  await test.step("every port speaks TLS, and the project's own steps still reach its broker", async () => {
    const device = await mqtt.connectAsync(`mqtts://localhost:${port}`, { ca, reconnectPeriod: 0 });
    await device.publishAsync("in", "hello", { qos: 1 }).finally(() => device.endAsync());
    const pgPort = Number(server.output.stdout.match(/connect to port (\d+)/)![1]);
    const client = new pg.Client({ host: "localhost", port: pgPort, user: "ana", password: PASSWORD, ssl: { ca } });
    await client.connect();
    await until("the row", async () => (await client.query("SELECT * FROM readings")).rowCount).finally(() =>
      client.end()
    );
    await assert.rejects(mqtt.connectAsync(url, { reconnectPeriod: 0 }, false));
    await assert.rejects(fetch(`${address.replace("https", "http")}/healthz`));
  });

  await test.step("sql and replay reach a server whose authority is private", () => {
    const sql = ["sql", "SELECT message FROM readings", "--format", "csv"];
    assert.match(run([...sql, ...remote]).stdout, /hello/);
    assert.match(run([...sql, "--url", address]).stderr, /name its authority with --tls-ca/);
    assert.equal(run(["replay", "readings", ...local]).stdout, "Replayed 0 messages\n");
  });

  await test.step("a token made over the API follows a feed until another process revokes it", async () => {
    const token = run(["token", "create", "wall", "--for", "ana", "--read", "readings", ...remote]).stdout.trim();
    const args = ["sql", "SELECT message FROM readings", "--size", "1", "--follow", ...remote];
    await using follower = startSamovar(args, { SAMOVAR_TOKEN: token });
    await until("a window", () => follower.output.stdout.includes("hello"));
    assert.equal(run(["token", "revoke", "wall", ...local]).status, 0);
    assert.equal(await follower.exited, 1);
    assert.match(follower.output.stderr, /no longer valid/);
  });

  await test.step("a client that never begins its handshake does not hold up a stop", async () => {
    const idle = [port, Number(new URL(address).port)].map((each) => connect(each, "127.0.0.1").on("error", () => {}));
    await Promise.all(idle.map((socket) => once(socket, "connect")));
    let code: number | null | undefined;
    server.kill("SIGTERM").then((exited) => code = exited);
    await until("the stop", () => code !== undefined).finally(() => idle.forEach((socket) => socket.destroy()));
    assert.equal(code, 0);
  });

  await test.step("a key that is not the certificate's is named", () => {
    const { stderr } = run(["serve", project.directory, ...tls.with(3, keys.client.key)], { flags: OFFLINE });
    assert.match(stderr, /client.key is not the key/);
  });
});

Deno.test("no port opens beyond loopback without TLS, unless a proxy is said to provide it", () => {
  using project = tempProject({ "samovar.yaml": { broker: { host: "0.0.0.0", users: { device: PASSWORD } } } });
  const serve = (...args: string[]) => run(["serve", project.directory, ...args], { flags: OFFLINE }).stderr;
  assert.match(serve("--host", "0.0.0.0"), /The server will not listen .* --behind-tls-proxy/);
  assert.match(serve(), /MQTT broker will not listen .* --behind-tls-proxy/);
  assert.match(serve("--host", "0.0.0.0", "--behind-tls-proxy"), /Requires net access to "0.0.0.0:1883"/);
});

Deno.test("a data folder that was open to others is closed, unless it is one that all share", async () => {
  using folder = tempProject({ "file": "" });
  const modeAfter = async (mode: number) => {
    Deno.chmodSync(folder.directory, mode);
    await createDataFolder(folder.directory, () => {});
    return Deno.statSync(folder.directory).mode! & 0o777;
  };
  assert.equal(await modeAfter(0o755), 0o700);
  await assert.rejects(modeAfter(0o1777), /shared with other users/);
});
