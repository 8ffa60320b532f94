import { basic, tempProject, until } from "./project.ts";

export const MARKUP = "<img src=x onerror=alert(1)>";

/** A stream that rejects what is not a number, a cached service, and a job whose second child fails. */
export function operationsProject() {
  const numbers = { name: "numbers", type: "data-grid", fields: { n: "integer" }, rows: [[1], [2], [3]] };
  return tempProject({
    "samovar.yaml": { logging: { interval: "1s" } },
    "meter.yaml": {
      transformation: "meter",
      steps: [
        { name: "posted", type: "http-consumer" },
        { name: "parsed", type: "parse-json", field: "message", fields: { n: "integer" } },
      ],
      services: [{ name: "meter", step: "parsed", streaming: {}, access: ["operations"] }],
    },
    "load.yaml": {
      transformation: "load",
      steps: [numbers],
      services: [{ name: "numbers", step: "numbers", cache: { duration: "1h" } }],
    },
    "check.yaml": {
      job: `check ${MARKUP}`,
      parameters: { WHY: {} },
      entries: [{ name: "give up", type: "abort", message: "Bad ${WHY}" }],
    },
    "nightly.yaml": {
      job: "nightly",
      schedule: "0 2 29 2 *",
      parameters: { WHY: { default: "luck", description: `What to blame ${MARKUP}` } },
      entries: [
        { name: "first", type: "transformation", file: "load.yaml" },
        { name: "second", type: "job", file: "check.yaml", parameters: { WHY: "${WHY}" } },
      ],
    },
  });
}

/** Two good messages and a bad one. */
export async function feedMeter({ url, rows }: { url: string; rows(sql: string): Promise<unknown[]> }) {
  const headers = { authorization: basic(), "content-type": "application/x-ndjson" };
  const body = [1, MARKUP, 2].map((n) => JSON.stringify({ n })).join("\n");
  await (await fetch(`${url}/api/ingest/meter`, { method: "POST", headers, body })).text();
  await until("the reject", async () => (await rows("SELECT * FROM system.rejected")).length === 1);
}
