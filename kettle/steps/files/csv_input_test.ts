import { deepEqual, rejects } from "node:assert/strict";
import { dataGrid, ktr, runKtr } from "../../../tests/support/kettle.ts";

const field = [{ name: "id", type: "Integer" }, { name: "name" }, {
  name: "price",
  type: "Number",
  decimal: ",",
  group: ".",
  format: "#,##0.0",
}];
const csv = (more = {}) => ({
  name: "in",
  type: "CsvInput",
  filename: "a.csv",
  separator: ";",
  enclosure: '"',
  header: true,
  fields: { field },
  ...more,
});

Deno.test("CSV file input reads by position, and keeps spaces and totals", async () => {
  const { rows } = await runKtr(ktr([csv({ rownum_field: "n" })]), {
    "a.csv": 'price;x;id\r\n1; a ;1.000,5\r\n2;"b;""c\nd";;more\r\n3\r\n;Total;7\r\n',
  });
  deepEqual(rows.in, [[1, " a ", 1000.5, 1], [2, 'b;"c\nd', null, 2], [3, null, null, 3], [null, "Total", 7, 4]]);
});

Deno.test("CSV file input reads the files that its input names", async () => {
  const names = dataGrid("names", { f: "String" }, [["b.csv"], ["a.csv"]]);
  const { rows } = await runKtr(ktr([names, csv({ filename_field: "f", include_filename: true, rownum_field: "n" })]), {
    "a.csv": "h\n1;a;1\n",
    "b.csv": "h\n2;b;2",
  });
  deepEqual(rows.in, [[2, "b", 2, "b.csv", 1], [1, "a", 1, "a.csv", 1]]);
});

Deno.test("a value that CSV file input cannot convert fails it, or takes the error hop", async () => {
  const files = { "a.csv": "h\n1;a;1\nx;b;2\n" };
  await rejects(runKtr(ktr([csv()]), files), /"x"/);
  const error = { source_step: "in", target_step: "bad", is_enabled: true, codes_valuename: "code" };
  const { rows } = await runKtr(
    ktr([csv(), { name: "bad", type: "Dummy" }], { step_error_handling: { error } }),
    files,
  );
  deepEqual([rows.in, rows.bad], [[[1, "a", 1]], [["x", "b", "2", "CSVINPUT001"]]]);
});
