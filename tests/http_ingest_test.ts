import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { numbered, numbersOf, projectFor, statusIs } from "./brokers/broker.ts";
import { brokerContract } from "./brokers/contract.ts";
import { httpChannel, kind } from "./brokers/http_kind.ts";
import { basic, range, samovar, until } from "./support/project.ts";

brokerContract("HTTP ingest", kind, {
  async "binary bodies arrive with their user and headers, without credentials"() {
    const channel = httpChannel();
    using project = projectFor(channel, { child: undefined, payload: "binary", endpoint: "raw" });
    await using server = await project.serve();
    const headers = { "x-line": "7", cookie: "a=hush", "x-api-key": "hush" };
    assert.equal((await channel.post(Uint8Array.of(0, 10, 255), headers, "raw")).accepted, 1);
    assert.equal((await channel.post(new Uint8Array(16 * 2 ** 20 + 1), {}, "raw")).status, 413);
    await until("the row", async () => (await server.rows("SELECT 1 FROM readings")).length);
    const [[message, user, kept]] = await server.rows("SELECT message, username, headers FROM readings");
    assert.deepEqual([message, user, JSON.parse(kept)["x-line"]], ["AAr/", "admin", "7"]);
    assert.doesNotMatch(kept, /hush|Basic/);
    assert.match((await samovar(["run", project.path("readings.yaml")])).stderr, /only under serve/);
  },

  async "CSV lines go through parse-csv"() {
    const channel = httpChannel();
    using project = projectFor(channel);
    const parse = { name: "json", type: "parse-csv", field: "message", fields: { n: "integer", note: "string" } };
    project.write("parse.yaml", { transformation: "parse", steps: [{ name: "batch", type: "stream-input" }, parse] });
    await using server = await project.serve();
    const answer = await channel.post('n,note\r\n1,"a,\nb"\r\nx,y\r\n2,é\r\n', {
      "content-type": "text/csv; header=present",
    });
    assert.equal(answer.accepted, 3);
    await numbersOf(server, 2);
    assert.deepEqual(await server.rows("SELECT n, note FROM readings"), [[1, "a,\nb"], [2, "é"]]);
    assert.deepEqual(await server.rows("SELECT message FROM system.rejected"), [["x,y"]]);
  },

  async "an endpoint that the caller may not use looks like none"() {
    const channel = httpChannel();
    using project = projectFor(channel, { access: ["devices"] });
    await using _server = await project.serve();
    using accounts = new DatabaseSync(project.path(".samovar/accounts.db"));
    const add = accounts.prepare("INSERT INTO users SELECT ?, verifier, ? FROM users WHERE name = 'admin'");
    for (const role of ["devices", "viewers"]) add.run(role, JSON.stringify([role]));
    const as = (user: string, name?: string) => channel.post("{}", { authorization: basic(user) }, name);
    assert.equal((await as("devices")).status, 200);
    assert.equal((await as("nobody")).status, 401);
    const missing = await as("viewers", "missing");
    assert.equal(missing.status, 404);
    assert.equal(JSON.stringify(await as("viewers")), JSON.stringify(missing).replace("missing", "readings"));
  },

  async "requests wait through edits, and get 503 from a stream that is not running"() {
    const channel = httpChannel();
    using project = projectFor(channel);
    await using server = await project.serve();
    const parent = project.files["readings.yaml"];
    let sent = 0;
    for (const edits of [1, 2, 3]) {
      project.write("readings.yaml", { ...parent, description: `${edits}` });
      while (server.output.stderr.split('Loaded "readings"').length <= edits) {
        assert.equal((await channel.post(`{"n":${sent++}}`)).status, 200);
      }
    }
    assert.deepEqual(await numbersOf(server, sent), range(0, sent));
    project.write("readings.yaml", {
      ...parent,
      steps: [...parent.steps, { name: "stop", type: "abort", message: "No" }],
    });
    await until("a refusal", async () => (await channel.post("{}")).status === 503);
    assert.equal((await channel.post("{}")).retryAfter, "2");
  },

  async "of two steps with one name, the later says why it gets nothing"() {
    const channel = httpChannel();
    using project = projectFor(channel);
    await using server = await project.serve();
    const steps = [{ name: "in", type: "http-consumer", endpoint: "Readings" }];
    project.write("a.yaml", { transformation: "a", steps, services: [{ name: "a", step: "in", streaming: {} }] });
    const reason = async () => (await server.rows("SELECT reason FROM system.services WHERE name = 'a'"))[0][0];
    await until("the reason", async () => /belongs to step "in" of "readings"/.test(await reason()));
    await channel.publish(numbered(0, 3));
    assert.deepEqual(await numbersOf(server, 3), [0, 1, 2]);
    Deno.removeSync(project.path("readings.yaml"));
    await statusIs(server, "running");
  },
});
