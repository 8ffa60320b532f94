import assert from "node:assert/strict";
import { numbersOf, projectFor } from "./brokers/broker.ts";
import { httpChannel } from "./brokers/http_kind.ts";
import { samovar, until } from "./support/project.ts";
import { readings } from "./support/readings.ts";

const NO_PASSWORD = { SAMOVAR_ADMIN_PASSWORD: "" };

for (const way of ["beside a server", "with --url", "with no server"]) {
  Deno.test(`replay sends rejected messages through after a fix, ${way}`, async () => {
    const channel = httpChannel();
    using project = projectFor(channel);
    await using first = await project.serve();
    await channel.publish(['{"n":"one","m":1}', '{"n":"two","m":2}']);
    await until("the rejects", async () => (await first.rows("SELECT 1 FROM system.rejected")).length === 2);
    if (way === "with no server") await first.kill("SIGTERM");
    project.write("parse.yaml", readings({}, { n: { type: "integer", path: "m" } })["parse.yaml"]);
    const replay = (name: string) =>
      way === "with --url"
        ? samovar(["replay", name, "--url", first.url])
        : samovar(["replay", name, "--dir", project.directory], NO_PASSWORD);

    const { code, stdout, stderr } = await replay("readings");
    assert.deepEqual([code, stdout], [0, "Replayed 2 messages\n"], stderr);
    const unknown = await replay("other");
    assert.equal(unknown.code, 1);
    assert.match(unknown.stderr, /no streaming service or transformation "other"/);
    await using server = way === "with no server" ? await project.serve() : first;
    assert.deepEqual(await numbersOf(server, 2), [1, 2]);
    assert.deepEqual(await server.rows("SELECT 1 FROM system.rejected"), []);
  });
}
