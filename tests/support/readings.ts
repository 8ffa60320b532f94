/** The files of a streaming service `readings`, whose child parses these JSON fields from MQTT messages. */
export function readings(consumer: object, fields: object, streaming: object = {}) {
  return {
    "readings.yaml": {
      transformation: "readings",
      steps: [{
        name: "in",
        type: "mqtt-consumer",
        topics: ["plant/#"],
        batch: { rows: 1000, duration: "20ms" },
        child: { file: "parse.yaml", step: "json" },
        ...consumer,
      }],
      services: [{ name: "readings", step: "in", streaming }],
    },
    "parse.yaml": {
      transformation: "parse",
      steps: [{ name: "batch", type: "stream-input" }, { name: "json", type: "parse-json", field: "message", fields }],
    },
  };
}
