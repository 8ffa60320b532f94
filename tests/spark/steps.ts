// Each step that Spark is given, in one transformation.
import { grid } from "../support/transformation.ts";
import type { Step } from "./spark.ts";

export const FILES = {
  "sites.csv": 'Sites\n\ndevice;site;limit\nboiler;"North; hall";1,50\nchiller;South;2\nboiler;West;3\n;Nowhere;4\n',
  "more.json": '[{"device": "pump", "temp": 1}, {"device": "boiler"}]',
};

const MESSAGES = [
  '{"device": "boiler", "temp": 90.5, "n": "7", "price": 1.10, "meta": {"ts": 1700000000.5}, "tags": "a, b,", "ok": true}',
  '[{"device": "chiller", "temp": 4, "n": 1e2, "price": "2.5"}, {"device": "boiler", "temp": "NaN", "price": 1.1}]',
  '\ufeff{"device": {"a" : [1.0, "}"] }, "n": 9007199254740993, "device2": 1, "ok": "no", "raw": "AP8="}',
  '{"device": "x", "device": "fan", "temp": -1e999, "list": [{"v": 1}, {"v": "2"}]}',
  ...["[]", "", "21.5", "[{}, 1]", '{"n": 1.5}', '{"temp": true}', "{} x", '{"a": 01}', "{'a': 1}", '{"temp": NaN}'],
  `{"a": ${"[".repeat(500)}${"]".repeat(500)}}`,
  `{"a": ${"[".repeat(499)}${"]".repeat(499)}}`,
  null,
];

const port = (step: string, port: string) => ({ step, port });

export const STEPS: Step[] = [
  {
    name: "sites",
    type: "csv-input",
    file: "sites.csv",
    fields: { device: "string", site: "string", limit: "decimal" },
  },
  { name: "more", type: "json-input", file: "more.json" },
  grid("messages", { id: "integer", message: "string" }, MESSAGES.map((message, id) => [id, message])),
  {
    name: "parsed",
    type: "parse-json",
    fields: {
      ...{
        device: "string",
        temp: "number",
        n: "integer",
        price: "decimal",
        tags: "string",
        ok: "boolean",
        raw: "binary",
      },
      at: { type: "timestamp", format: "epoch-seconds", path: "meta.ts" },
    },
  },
  { name: "unreadable", type: "select", from: port("parsed", "rejected"), fields: ["id", "message"] },
  {
    name: "items",
    type: "parse-json",
    from: "messages",
    each: "list",
    fields: { v: "integer", of: { type: "string", path: "$.device" } },
  },
  { name: "no_items", type: "group-by", from: port("items", "rejected"), aggregates: { n: "COUNT(*)" } },
  { name: "derived", type: "calculate", from: "parsed", fields: { n: "n + 1", half: "100 / (n - 8)", temp: "half" } },
  { name: "undivided", type: "select", from: port("derived", "rejected"), fields: ["id", "n", "rejected_reason"] },
  { name: "heat", type: "switch", from: "parsed", cases: { hot: "temp > 90", cold: "temp < 5" } },
  { name: "together", type: "union", from: [port("heat", "cold"), "more", port("heat", "hot")] },
  {
    name: "sorted",
    type: "sort",
    from: "parsed",
    by: [{ field: "price", descending: true, nulls: "last" }, { field: "device", descending: true }],
  },
  {
    name: "grouped",
    type: "group-by",
    by: ["price"],
    aggregates: {
      ends: "concat(first(device), last(device), first(id) FILTER (WHERE id > 5))",
      all: "string_agg(device, '/' ORDER BY id DESC)",
      sums: "concat_ws(' ', SUM(price), AVG(price), MIN(price), MAX(price), SUM(n), COUNT(DISTINCT device))",
      spread: "concat_ws(' ', median(id), percentile_disc(0.7) WITHIN GROUP (ORDER BY id DESC), round(stddev(id), 9))",
    },
  },
  { name: "firsts", type: "distinct", from: "sorted", by: ["device"] },
  { name: "repeats", type: "select", from: port("firsts", "duplicates"), fields: ["id", "device"] },
  { name: "joined", type: "join", from: "parsed", with: "sites", kind: "full", keys: ["device"] },
  {
    name: "found",
    type: "lookup",
    from: "parsed",
    table: "sites",
    keys: ["device"],
    fields: [{ field: "site", default: "?" }],
  },
  { name: "wide", type: "pivot", by: ["site"], field: "device", values: ["boiler", "fan"], aggregate: "COUNT(*)" },
  { name: "long", type: "unpivot", fields: ["boiler", "fan"], skipNulls: true },
  { name: "pieces", type: "split-to-rows", from: "parsed", field: "tags", position: "place", trim: true },
  { name: "known", type: "filter", where: "device IS NOT NULL" },
  { name: "saved", type: "csv-output", from: port("known", "else"), file: "out/unknown.csv" },
];

export const COMPARED = [
  ...["parsed", "unreadable", "items", "no_items", "derived", "undivided", "together", "grouped", "firsts", "repeats"],
  ...["joined", "long", "known", "saved"],
];
