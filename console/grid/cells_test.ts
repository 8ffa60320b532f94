import assert from "node:assert/strict";
import { csvOf } from "./cells.ts";

Deno.test("CSV keeps numbers exact, tells NULL from empty text, and makes formulas inert", () => {
  const columns = [{ name: "=n", type: "integer" }, { name: "d", type: "decimal" }, {
    name: "s",
    type: "string",
  }] as const;
  const rows = [["-9223372036854775808", "-0.10000000000000000000001", "-1+1"], [2n ** 63n - 1n, null, ""], [
    1,
    "1.50",
    'a,"\n',
  ]];
  assert.equal(
    csvOf({ columns: [...columns], rows }),
    `'=n,d,s\r\n-9223372036854775808,-0.10000000000000000000001,'-1+1\r\n9223372036854775807,,""\r\n1,1.50,"a,""\n"\r\n`,
  );
});
