import { Buffer } from "node:buffer";
import { Kinesis } from "@aws-sdk/client-kinesis";
import { NodeHttpHandler } from "@smithy/node-http-handler";
import { freePort, startProcess, tempProject, until } from "../support/project.ts";
import type { BrokerKind } from "./broker.ts";

/** With these, and a loopback endpoint, the SDK looks nowhere else. Servers started by a test inherit them. */
const ENV = {
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_ACCESS_KEY_ID: "from-environment",
  AWS_SECRET_ACCESS_KEY: "dummy",
  AWS_CONFIG_FILE: "/dev/null",
  AWS_SHARED_CREDENTIALS_FILE: "/dev/null",
};

async function startKinesalite() {
  for (const [name, value] of Object.entries(ENV)) Deno.env.set(name, value);
  const folder = tempProject(), port = freePort();
  const account = {
    region: "us-east-1",
    endpoint: `http://127.0.0.1:${port}`,
    credentials: { accessKeyId: "dummy", secretAccessKey: "dummy-secret" },
  };
  const api = new Kinesis({ ...structuredClone(account), maxAttempts: 1, requestHandler: new NodeHttpHandler() });
  let server: ReturnType<typeof startProcess>, streams = 0;
  const active = (StreamName: string) =>
    until(
      "the stream",
      async () => (await api.describeStreamSummary({ StreamName })).StreamDescriptionSummary!.StreamStatus === "ACTIVE",
    );
  const broker = {
    account,
    api,
    active,
    async channel({ shards = 1, stream = `stream${++streams}` } = {}) {
      await api.createStream({ StreamName: stream, ShardCount: shards });
      await active(stream);
      return {
        stream,
        env: ENV,
        settings: { connections: { aws: { type: "kinesis", ...account } } },
        consumer: { type: "kinesis-consumer", connection: "aws", stream, pollInterval: "200ms" },
        // kinesalite keeps the order within a request.
        producer: { type: "kinesis-producer", connection: "aws", stream, partitionKey: "key", keepOrder: false },
        async publish(payloads: (string | Uint8Array)[], keyOf = (_index: number) => "key") {
          const records = payloads.map((payload, i) => ({ Data: Buffer.from(payload), PartitionKey: keyOf(i) }));
          while (records.length) await api.putRecords({ StreamName: stream, Records: records.splice(0, 500) });
        },
      };
    },
    kill: async () => void await server.kill(),
    async restart() {
      server = startProcess(Deno.execPath(), ["run", "-A", "tests/brokers/kinesalite.ts", `${port}`, folder.directory]);
      await until("kinesalite", () => api.listStreams({}), 60_000).catch(async (cause) => {
        await server.kill();
        throw new Error(server.output.stderr, { cause });
      });
    },
    async [Symbol.asyncDispose]() {
      api.destroy();
      await server.kill();
      folder[Symbol.dispose]();
    },
  };
  await broker.restart();
  return broker;
}

export const kind = { available: true, identity: "sequence_number", start: startKinesalite } satisfies BrokerKind;
