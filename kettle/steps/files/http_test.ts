import { deepEqual, rejects } from "node:assert/strict";
import { dataGrid, ktr, runKtr } from "../../../tests/support/kettle.ts";

/** Calls a server that answers with the status in the path, and tells what it was sent. */
async function call(type: string, status: number, options: object) {
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const { method, headers, url } = request,
      sent = ["content-type", "x-n", "authorization"].map((name) => headers.get(name));
    return new Response([method, new URL(url).search, ...sent, await request.text()].filter(Boolean).join(" "), {
      status,
    });
  });
  const step = {
    name: "call",
    type,
    url: `http://127.0.0.1:${server.addr.port}/`,
    result: { name: "body", code: "code" },
    ...options,
  };
  const { rows, fields } = await runKtr(ktr([dataGrid("grid", { body: "String", n: "Integer" }, [["a&b", 1]]), step]));
  deepEqual([fields.call, rows.call[0][3]], [["body", "n", "body_1", "code"], status]);
  return rows.call[0][2];
}

Deno.test("REST client sends its body, headers and credentials, and passes on any status", async () => {
  const options = {
    method: "POST",
    applicationType: "JSON",
    bodyField: "body",
    httpLogin: "u",
    httpPassword: "Encrypted 2be98afc86aa7f2e4bb18bd63c99dbdde",
    headers: { header: { field: "n", name: "x-n" } },
    parameters: { parameter: { field: "n", name: "q" } },
  };
  deepEqual(await call("Rest", 500, options), `POST ?q=1 application/json 1 Basic ${btoa("u:password")} a&b`);
});

Deno.test("HTTP client and HTTP post encode their parameters, and fail on 401", async () => {
  const arg = { name: "body", parameter: "q" };
  deepEqual(await call("HTTP", 404, { lookup: { arg } }), "GET ?q=a%26b");
  const lookup = { arg: [arg, { name: "n", parameter: "x-n", header: true }], query: { name: "n", parameter: "p" } };
  deepEqual(await call("HTTPPOST", 200, { lookup }), "POST ?p=1 text/xml 1 q=a%26b");
  await rejects(call("HTTP", 401, {}), /401/);
});
