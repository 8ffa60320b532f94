import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import * as z from "zod";
import { rowAt } from "../../engine/batch.ts";
import { defineEntry } from "../../engine/jobs/entry.ts";
import { fieldIndex } from "../../engine/types.ts";
import { FILE_ESCAPES } from "../files/file.ts";
import { restOptions } from "../http/options.ts";
import { restClient } from "../http/rest_client.ts";

export const http = defineEntry({
  type: "http",
  description: "Makes a request as the step `rest-client` does, and fails unless the answer is 2xx. The response's " +
    "`status` and `body`, or the `fields` of its JSON, are the result rows.",
  example: `name: notify
type: http
method: POST
url: https://hooks.example.com/nightly
body: '{"text": "Loaded \${DAY}"}'`,
  options: restOptions.omit({ concurrent: true }).extend({
    url: z.string().min(1).describe("The address."),
    query: restOptions.shape.query.describe("Query parameters, each text or `{expression: SQL}`."),
    body: restOptions.shape.body.describe("The body, given likewise."),
    saveAs: z.string().min(1).optional().describe("A file to write the response's text to. It is a result file."),
  }).refine(({ saveAs, fields, paging }) => saveAs === undefined || !(fields || paging), {
    path: ["saveAs"],
    error: "it saves one whole response, so it cannot go with fields or paging",
  }),
  unexpanded: restClient.sqlOptions,
  escapes: { saveAs: FILE_ESCAPES.file },
  step: { type: restClient.type, except: ["saveAs"] },
  async run({ saveAs }, io) {
    const rows = await io.runStep();
    if (saveAs === undefined) return { rows };
    const file = io.resolvePath(saveAs);
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, String(rowAt(rows.batches[0], 0)[fieldIndex(rows.fields, "body")] ?? ""));
    return { rows, files: [file] };
  },
});
