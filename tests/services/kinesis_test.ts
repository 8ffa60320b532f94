import assert from "node:assert/strict";
import { numbered, numbersOf, projectFor, statusIs } from "../brokers/broker.ts";
import { brokerContract } from "../brokers/contract.ts";
import { kind } from "../brokers/kinesis_kind.ts";
import { certificates } from "../support/certificates.ts";
import { range, samovar, until } from "../support/project.ts";

type Kinesalite = Awaited<ReturnType<typeof kind.start>>;
type Json = ReturnType<typeof JSON.parse>;
type Meddler = (action: string, input: Json, forward: (input: Json) => Promise<Json>) => Json;

const shard = (number: number) => `shardId-${`${number}`.padStart(12, "0")}`;
const fault = (__type: string) => ({ __type, message: "From the proxy" });

/** A loopback proxy that may change any call or answer. */
function proxy(broker: Kinesalite, meddle: Meddler, tls = {}) {
  const signatures: string[] = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {}, ...tls }, async (request) => {
    const headers = new Headers(request.headers);
    headers.delete("content-length");
    signatures.push(headers.get("authorization")!);
    const forward = async (input: Json) =>
      (await fetch(broker.account.endpoint, { method: "POST", headers, body: JSON.stringify(input) })).json();
    const output = await meddle(headers.get("x-amz-target")!.split(".")[1], await request.json(), forward);
    return Response.json(output, { status: output.__type ? 400 : 200 });
  });
  return {
    endpoint: `http://127.0.0.1:${server.addr.port}`,
    signatures,
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}

brokerContract<Kinesalite>("Kinesis", kind, {
  async "parents drain before children, across a restart and past an expired ancestor"(broker) {
    const channel = await broker.channel(), StreamName = channel.stream, { api } = broker;
    let expired = "";
    await using path = proxy(broker, async (action, input, forward) => {
      const output = await forward(input);
      return action === "ListShards" ? { Shards: output.Shards.filter((s: Json) => s.ShardId !== expired) } : output;
    });
    using project = projectFor(channel, { endpoint: path.endpoint, prefetch: 40 });
    const publish = (from: number) => channel.publish(numbered(from, from + 100), (i) => `key${i % 10}`);
    const split = (number: number) =>
      api.splitShard({ StreamName, ShardToSplit: shard(number), NewStartingHashKey: `${2n ** 127n}` })
        .then(() => broker.active(StreamName));
    await using first = await project.serve();
    await publish(0);
    await numbersOf(first, 1);
    await first.kill();
    await publish(100);
    await split(0);
    await publish(200);
    await api.mergeShards({ StreamName, ShardToMerge: shard(1), AdjacentShardToMerge: shard(2) });
    await broker.active(StreamName);
    await publish(300);
    await using second = await project.serve();
    await numbersOf(second, 400);
    await split(3);
    await publish(400);
    const numbers = await numbersOf(second, 500);
    assert.equal(numbers.length, 500);
    for (const key of range(0, 10)) {
      assert.deepEqual(numbers.filter((n) => n % 10 === key), range(0, 50).map((i) => i * 10 + key));
    }

    expired = shard(0);
    using fresh = projectFor(channel, { endpoint: path.endpoint });
    await using third = await fresh.serve();
    assert.deepEqual((await numbersOf(third, 300)).sort((a, b) => a - b), range(200, 500));
  },

  async "an expired iterator and throttling"(broker) {
    const channel = await broker.channel();
    let reads = 0, throttled = false;
    const stale = new Set<string>();
    await using path = proxy(broker, async (action, input, forward) => {
      if (action !== "GetRecords") return forward(input);
      if (throttled) return fault("ProvisionedThroughputExceededException");
      if (stale.delete(input.ShardIterator)) return fault("ExpiredIteratorException");
      const output = await forward(input);
      if (++reads === 1) stale.add(output.NextShardIterator);
      return output;
    });
    await channel.publish(numbered(0, 100));
    using project = projectFor(channel, { endpoint: path.endpoint, prefetch: 40 });
    await using server = await project.serve();
    assert.deepEqual([await numbersOf(server, 100), stale.size], [range(0, 100), 0]);
    throttled = true;
    await statusIs(server, "degraded");
    assert.match((await server.services())[0].reason, /ProvisionedThroughputExceeded/);
    await channel.publish(numbered(100, 120));
    throttled = false;
    assert.deepEqual(await numbersOf(server, 120), range(0, 120));
    await statusIs(server, "running");
  },

  async "latest keeps what comes while the server is down, and a recreated stream is read anew"(broker) {
    const channel = await broker.channel(), { stream } = channel;
    await channel.publish(numbered(0, 10));
    using project = projectFor(channel, { start: "latest" });
    await using first = await project.serve();
    await first.kill();
    await channel.publish(numbered(10, 20));
    await using second = await project.serve();
    assert.deepEqual(await numbersOf(second, 10), range(10, 20));
    await broker.api.deleteStream({ StreamName: stream });
    await statusIs(second, "degraded");
    assert.match((await second.services())[0].reason, new RegExp(`"${stream}": ResourceNotFound`));
    await (await broker.channel({ stream })).publish(numbered(20, 30));
    assert.deepEqual(await numbersOf(second, 20), range(10, 30));
  },

  async "a timestamp to start at, TLS, and credentials from the environment"(broker) {
    using pem = certificates();
    const tls = { cert: Deno.readTextFileSync(pem.server.cert), key: Deno.readTextFileSync(pem.server.key) };
    await using path = proxy(broker, (_, input, forward) => forward(input), tls);
    const channel = await broker.channel();
    await channel.publish(numbered(0, 10));
    const start = new Date(Date.now() + 1);
    await until("that time", () => Date.now() > +start + 1);
    await channel.publish(numbered(10, 20));
    const consumer = {
      connection: undefined,
      region: "us-east-1",
      endpoint: path.endpoint,
      start: start.toISOString(),
    };
    using project = projectFor(channel, { ...consumer, tls: { ca: pem.stranger } });
    await using server = await project.serve({ settle: false });
    await statusIs(server, "degraded");
    assert.match((await server.services())[0].reason, /certificate|issuer/i);
    const parent = project.files["readings.yaml"];
    project.write("readings.yaml", { ...parent, steps: [{ ...parent.steps[0], tls: { ca: pem.ca } }] });
    assert.deepEqual(await numbersOf(server, 10), range(10, 20));
    assert.match(path.signatures[0], /Credential=from-environment\//);
  },

  async "the producer sends again only what failed, in order within a key"(broker) {
    const channel = await broker.channel({ shards: 3 });
    let requests = 0;
    await using path = proxy(broker, async (_, input, forward) => {
      if (++requests % 4 !== 1 || input.Records.length === 1) return forward(input);
      const { Records } = await forward({ ...input, Records: input.Records.slice(1) });
      return { FailedRecordCount: 1, Records: [{ ErrorCode: "InternalFailure", ErrorMessage: "Lost" }, ...Records] };
    });
    using project = projectFor(channel);
    const rows = { name: "rows", type: "generate-rows", count: 200, fields: { n: "row_number - 1" } };
    const send = { endpoint: path.endpoint, partitionKey: { expression: "n % 20" }, keepOrder: undefined };
    project.write("send.yaml", {
      transformation: "send",
      steps: [rows, { name: "send", ...channel.producer, ...send }],
    });
    const run = await samovar(["run", project.path("send.yaml")], channel.env);
    assert.equal(run.code, 0, run.stderr);
    await using server = await project.serve();
    const numbers = await numbersOf(server, 200);
    for (const key of range(0, 20)) {
      assert.deepEqual(numbers.filter((n) => n % 20 === key), range(0, 10).map((i) => i * 20 + key));
    }
  },

  async "the producer rejects alone what Kinesis can never take"(broker) {
    const channel = await broker.channel(), output = await broker.channel();
    using project = projectFor(channel);
    const parent = project.files["readings.yaml"];
    const send = {
      ...output.producer,
      name: "send",
      stream: { expression: `CASE n WHEN 1 THEN 'missing' ELSE '${output.stream}' END` },
      partitionKey: { expression: "CASE n WHEN 2 THEN '' ELSE 'key' END" },
      message: { expression: "repeat('x', CASE n WHEN 3 THEN 1048576 ELSE 1 END)" },
    };
    const services = [{ ...parent.services[0], step: "send" }];
    project.write("readings.yaml", { ...parent, steps: [...parent.steps, send], services });
    await channel.publish(numbered(0, 5));
    await using server = await project.serve();
    assert.deepEqual(await numbersOf(server, 2), [0, 4]);
    const reasons = (await server.rows("SELECT reason FROM system.rejected")).flat().sort().join("\n");
    assert.match(reasons, /"missing": ResourceNotFound.*\n.*over 1 MB\n.*1 to 256 characters$/);
  },
});
