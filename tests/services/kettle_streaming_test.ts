import assert from "node:assert/strict";
import { kind as kafka } from "../brokers/kafka_kind.ts";
import { dataGrid, type Step } from "../support/kettle.ts";
import { dataServices, ktrWithAttributes, stepProps, streamChild } from "../support/kettle_services.ts";
import { MOSQUITTO, mosquitto } from "../support/mosquitto.ts";
import { samovar, serve, tempProject } from "../support/project.ts";

const CHILD = "${Internal.Entry.Current.Directory}/child.ktr";
const AS_NUMBER = {
  name: "typed",
  type: "SelectValues",
  fields: { meta: { name: "Reading", rename: "n", type: "Integer" } },
};

/** Serves a consumer and its child, has the producer send 1 to 6, and gives the first two windows of three rows. */
async function windowsThrough(consumer: object, fields: Record<string, string>, producer: object, sql: string) {
  const service = { step_name: "after", streaming: true, row_limit: 5000, time_limit: 10_000 };
  const rows = dataGrid("rows", { k: "String", m: "String" }, [1, 2, 3, 4, 5, 6].map((n) => [`k${n}`, n]));
  using project = tempProject({
    "live.ktr": ktrWithAttributes(
      [{ name: "in", ...consumer } as Step, { name: "after", type: "Dummy" }],
      dataServices({ live: service }),
    ),
    "child.ktr": streamChild(fields, AS_NUMBER),
    "send.ktr": ktrWithAttributes([rows, { name: "out", ...producer } as Step]),
  });
  await using server = await serve(project.directory);
  const feed = await server.subscribe(sql, { mode: "rows", size: 3 });
  const { code, stderr } = await samovar(["run", project.path("send.ktr")]);
  assert.equal(code, 0, stderr);
  assert.equal((await server.subscribe(sql, { mode: "rows", size: 5001 })).reply.type, "error");
  return (await feed.windows(2)).flatMap(({ rows }) => rows);
}

Deno.test("a Kettle data service pushes windows from Mosquitto", { ignore: !MOSQUITTO }, async () => {
  await using broker = await mosquitto();
  const server = { MQTT_SERVER: `127.0.0.1:${broker.port}`, QOS: 1 };
  const batches = { TRANSFORMATION_PATH: CHILD, SUB_STEP: "typed", NUM_MESSAGES: 2, DURATION: 100 };
  const windows = await windowsThrough(
    { type: "MQTTConsumer", ...stepProps({ ...server, ...batches, TOPICS: ["plant/#"], MSG_OUTPUT_NAME: "Reading" }) },
    { Reading: "String", Topic: "String" },
    { type: "MQTTProducer", ...stepProps({ ...server, TOPIC: "plant/a", MESSAGE_FIELD: "m" }) },
    "SELECT Topic, SUM(n) FROM live GROUP BY Topic",
  );
  assert.deepEqual(windows, [["plant/a", 6], ["plant/a", 15]]);
});

Deno.test("a Kettle data service pushes windows from Kafka", { ignore: !kafka.available }, async () => {
  await using broker = await kafka.start();
  const { topic } = await broker.channel(), since = Date.now();
  const cluster = { connectionType: "DIRECT", directBootstrapServers: broker.brokers, topic };
  const consumer = {
    type: "KafkaConsumerInput",
    ...cluster,
    consumerGroup: "spoon",
    transformationPath: CHILD,
    SUB_STEP: "typed",
    batchSize: 2,
    batchDuration: 100,
    AUTO_COMMIT: true,
    OutputField: { "@kafkaName": "message", "@type": "String", "#": "Reading" },
    advancedConfig: { option: { "@property": "auto.offset.reset", "@value": "earliest" } },
  };
  const windows = await windowsThrough(
    consumer,
    {
      Key: "String",
      Reading: "String",
      Topic: "String",
      Partition: "Integer",
      Offset: "Integer",
      Timestamp: "Integer",
    },
    { type: "KafkaProducerOutput", ...cluster, keyField: "k", messageField: "m" },
    `SELECT MAX("Key"), SUM(n), MAX("Offset"), MIN("Timestamp") BETWEEN ${since} AND ${2 * since} FROM live`,
  );
  assert.deepEqual(windows, [["k3", 6, 2, true], ["k6", 15, 5, true]]);
});
