import assert from "node:assert/strict";
import { EVERY_TYPE } from "../support/every_type.ts";
import { grid } from "../support/host.ts";
import { findProgram } from "../support/programs.ts";
import { basic, startProcess } from "../support/project.ts";
import { wireServer } from "../support/wire_server.ts";

const NAME = "é€🫖<&]]>";

Deno.test("Java reads every type and NULL, and the list of services", { ignore: !findProgram("java") }, async () => {
  const rows = [
    [
      "-9223372036854775808",
      "Baker's 🫖",
      true,
      "-Infinity",
      "-0.050",
      "2024-07-01",
      "1969-12-31T23:59:59.999999Z",
      "AP8=",
    ],
    ["9007199254740993", "", false, 0.1, "12345678901234567890.05", "1969-01-01", "9999-12-31T00:00:00.000001Z", ""],
    Object.keys(EVERY_TYPE.fields).map(() => null),
  ];
  await using served = await wireServer({
    "samovar.yaml": { timeZone: "Europe/Berlin" },
    "all.yaml": grid(NAME, EVERY_TYPE.fields, rows),
  });
  const save = async (name: string, path: string) => {
    const response = await fetch(`${served.server.url}/kettle/${path}`, { headers: { authorization: basic() } });
    await Deno.writeFile(served.project.path(name), await response.bytes());
    return served.project.path(name);
  };
  const result = await save("result", `sql?${new URLSearchParams({ SQL: `SELECT * FROM "${NAME}"` })}`);
  await using java = startProcess("java", ["tests/kettle/ThinReader.java", result, await save("list", "listServices")]);
  assert.equal(await java.exited, 0, java.output.stderr);
  assert.deepEqual(java.output.stdout.trimEnd().split("\n"), [
    NAME,
    "id label ok ratio price day at bytes",
    "-9223372036854775808 'Baker's 🫖' true -Infinity -0.050 2024-07-01T00:00 1969-12-31T23:59:59.999999Z x00ff",
    "9007199254740993 '' false 0.1 12345678901234567890.05 1969-01-01T00:00 9999-12-31T00:00:00.000001Z x",
    "NULL NULL NULL NULL NULL NULL NULL NULL",
    NAME,
    ...Object.keys(EVERY_TYPE.fields),
  ]);
});
