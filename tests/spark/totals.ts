// A stream whose child adds up numbered messages on Spark, and a producer that knows the true totals.
import { range, type serve, until } from "../support/project.ts";

export const PATIENCE_MS = 600_000;

export const totalsProject = (consumer: object, spark: object, later: object[] = []) => ({
  "samovar.yaml": { connections: { spark } },
  "totals.yaml": {
    transformation: "totals",
    engine: "spark",
    steps: [{ name: "in", ...consumer, batch: { duration: "1s" }, child: { file: "add.yaml", step: "sum" } }, ...later],
    services: [{ name: "totals", step: "in", streaming: {} }],
  },
  "add.yaml": {
    transformation: "add",
    steps: [
      { name: "sites", type: "data-grid", fields: { device: "string", site: "string" }, rows: [["d0", "north"]] },
      { name: "batch", type: "stream-input" },
      { name: "json", type: "parse-json", fields: { device: "string", n: "integer" } },
      {
        name: "located",
        type: "lookup",
        table: "sites",
        keys: ["device"],
        fields: [{ field: "site", default: "south" }],
      },
      {
        name: "sum",
        type: "group-by",
        by: ["site"],
        aggregates: { messages: "COUNT(*)", total: "SUM(n)", tagged: "MAX(key || headers)" },
      },
    ],
  },
});

export function producer(publish: (payloads: string[], partition: number) => Promise<void>, partitions: number) {
  let sent = 0, turn = 0;
  return {
    send: (count: number) =>
      publish(range(sent, sent += count).map((n) => JSON.stringify({ device: `d${n % 3}`, n })), turn++ % partitions),
    get totals() {
      return [sent, sent * (sent - 1) / 2];
    },
  };
}

type Server = Awaited<ReturnType<typeof serve>>;

/** The service's totals, once it has that many messages. */
export async function totalsAt(server: Server, messages: number) {
  let totals = [0, 0];
  const arrived =
    async () => ([totals] = await server.rows("SELECT SUM(messages), SUM(total) FROM totals"), totals[0] >= messages);
  await until(`${messages} messages`, () => new Promise((done) => setTimeout(done, 200)).then(arrived), PATIENCE_MS)
    .catch((cause) => Promise.reject(new Error(server.output.stderr.slice(-3000), { cause })));
  return totals;
}
