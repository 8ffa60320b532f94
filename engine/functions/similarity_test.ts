import assert from "node:assert/strict";
import { constantText } from "../../tests/support/constant.ts";

Deno.test("similarities and sounds have their published values", () => {
  const cases = {
    "damerau_levenshtein('ca', 'abc')": "2",
    "damerau_levenshtein('', 'abc')": "3",
    "round(jaro('MARTHA', 'MARHTA'), 3)": "0.944",
    "round(jaro_winkler('DICKSONX', 'DIXON'), 3)": "0.813",
    "jaro('a', 'b')": "0",
    "concat_ws(' ', soundex('Ashcraft'), soundex('Tymczak'), soundex('Pfister'), soundex('Lee'))":
      "A261 T522 P236 L000",
    "refined_soundex('testing')": "T6036084",
  };
  for (const [sql, value] of Object.entries(cases)) assert.equal(constantText(sql), value, sql);
});
