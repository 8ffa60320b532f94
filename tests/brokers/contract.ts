// What every connector must do, against its real broker.
import assert from "node:assert/strict";
import { freePort, range, samovar, until } from "../support/project.ts";
import { type BrokerKind, numbered, numbersOf, projectFor, statusIs, type TestBroker } from "./broker.ts";
import { chaos } from "./chaos.ts";

const distinct = (numbers: number[]) => [...new Set(numbers)].sort((a, b) => a - b);

const SCENARIOS: Record<string, (broker: TestBroker, kind: BrokerKind) => Promise<void>> = {
  async "order, poison messages, and a plain restart without duplicates"(broker) {
    const channel = await broker.channel();
    using project = projectFor(channel);
    await using first = await project.serve();
    await channel.publish([...numbered(0, 1000), '{"n":', "004", Uint8Array.of(0xff), ...numbered(1000, 2000)]);
    const publishing = channel.publish(numbered(2000, 4000)).then(() => true, () => false);
    assert.equal(await first.kill("SIGTERM"), 0);
    await using second = await project.serve();
    if (await publishing) assert.deepEqual(await numbersOf(second, 4000), range(0, 4000));
    else assert.deepEqual((await numbersOf(second, 2000)).slice(0, 2000), range(0, 2000));
    assert.deepEqual(await second.rows("SELECT payload FROM system.rejected ORDER BY 1"), [["MDA0"], ["eyJuIjo="], [
      "/w==",
    ]]);
  },

  async "broker down at the start"(broker) {
    const channel = await broker.channel();
    using project = projectFor(channel);
    await broker.kill();
    await using server = await project.serve({ settle: false });
    await statusIs(server, "degraded").finally(() => broker.restart());
    await statusIs(server, "running");
    await channel.publish(numbered(0, 100));
    assert.deepEqual(await numbersOf(server, 100), range(0, 100));
  },

  async "broker killed, and engine killed"(broker, kind) {
    const { missing, repeated } = await chaos(broker, kind, { plan: ["engine", "broker", "engine"] });
    assert.deepEqual([missing, kind.identity ? repeated : 0], [0, 0]);
  },

  async "a deduplication key makes repeats exact"(broker) {
    const channel = await broker.channel();
    using project = projectFor(channel, { deduplicate: "message ->> 'n'" });
    await using first = await project.serve();
    await channel.publish(numbered(0, 500));
    await first.kill();
    await using second = await project.serve();
    await channel.publish(numbered(250, 750));
    assert.deepEqual((await numbersOf(second, 750)).sort((a, b) => a - b), range(0, 750));
  },

  async "slow child"(broker) {
    const channel = await broker.channel(), released = Promise.withResolvers<void>();
    await using slow = Deno.serve(
      { hostname: "127.0.0.1", port: 0, onListen() {} },
      () => released.promise.then(() => new Response("{}")),
    );
    using project = projectFor(channel, { child: { file: "parse.yaml", step: "json" } });
    const child = project.files["parse.yaml"];
    const call = [
      { name: "one", type: "filter", where: "n = 0" },
      { name: "call", type: "rest-client", url: `http://127.0.0.1:${slow.addr.port}/`, timeout: "2m" },
    ];
    project.write("parse.yaml", { ...child, steps: [...child.steps, ...call] });
    await using server = await project.serve();
    try {
      await channel.publish(numbered(0, 3000));
      await until("the spool", async () => (await server.rows("SELECT spooled FROM system.services"))[0][0] === 3000);
      assert.deepEqual(await server.rows("SELECT status, rows_out FROM system.services"), [["running", 0]]);
    } finally {
      released.resolve();
    }
    assert.deepEqual(await numbersOf(server, 3000), range(0, 3000));
  },

  async "a full spool pauses intake and loses nothing"(broker) {
    const channel = await broker.channel();
    using project = projectFor({ ...channel, settings: { ...channel.settings, limits: { spoolSize: "20KB" } } });
    const parent = project.files["readings.yaml"];
    const down = { name: "call", type: "rest-client", url: `http://127.0.0.1:${freePort()}/`, retries: 0 };
    project.write("readings.yaml", { ...parent, steps: [...parent.steps, down] });
    await using server = await project.serve();
    const publishing = channel.publish(numbered(0, 3000));
    publishing.catch(() => {});
    await until("a pause", async () => /spool is full/.test((await server.services())[0].reason));
    project.write("readings.yaml", parent);
    await publishing;
    assert.deepEqual(distinct(await numbersOf(server, 3000)), range(0, 3000));
  },

  async "the producer's messages reach the consumer"(broker) {
    const channel = await broker.channel();
    using project = projectFor(channel);
    const rows = { name: "rows", type: "generate-rows", count: 2000, fields: { n: "row_number - 1" } };
    project.write("send.yaml", { transformation: "send", steps: [rows, { name: "send", ...channel.producer }] });
    await using server = await project.serve();
    const run = await samovar(["run", project.path("send.yaml")], channel.env);
    assert.equal(run.code, 0, run.stderr);
    assert.deepEqual(await numbersOf(server, 2000), range(0, 2000));
  },
};

/** Registers the contract, and a connector's own scenarios, as one test that starts its broker once. */
export function brokerContract<Broker extends TestBroker>(
  name: string,
  kind: BrokerKind & { start(): Promise<Broker> },
  own: Record<string, (broker: Broker) => Promise<void>> = {},
) {
  Deno.test({ name, ignore: !kind.available }, async (test) => {
    await using broker = await kind.start() as Broker;
    for (const [scenario, run] of Object.entries({ ...SCENARIOS, ...own })) {
      const only = Deno.env.get("SCENARIO"), reason = kind.skips?.[scenario];
      if (only && !scenario.includes(only)) continue;
      await test.step({
        name: reason ? `${scenario} (${reason})` : scenario,
        ignore: !!reason,
        fn: () => run(broker, kind),
      });
    }
  });
}
