import { deepEqual, match, rejects } from "node:assert/strict";
import { dataGrid, ktr, refusalsOf, runKtr } from "../../../tests/support/kettle.ts";

const fromField = (type: string, text: string, more: object) =>
  ktr([dataGrid("grid", { doc: "String" }, [[text]]), { name: "in", type, IsInFields: true, ...more }]);
const jsonStep = (text: string, field: object[], more = {}) =>
  fromField("JsonInput", text, {
    valueField: "doc",
    removeSourceField: true,
    ignoreMissingPath: true,
    fields: { field },
    ...more,
  });
const json = async (...given: Parameters<typeof jsonStep>) => (await runKtr(jsonStep(...given))).rows.in;

Deno.test("JSON input lays its paths' matches side by side", async () => {
  const text = '{"a":[{"id":9007199254740993,"my-x":1.50},{"id":"2"},{"id":3,"my-x":"2,5"}]}';
  const id = { name: "id", path: "$.a.[*].id", type: "Integer" }, x = { name: "x", path: "a[*].my-x" };
  deepEqual(await json(text, [id, x, { ...x, name: "y", type: "Number", decimal: ",", group: "." }]), [
    ["9007199254740993", "1.5", 1.5],
    [2, null, null],
    [3, "2,5", 2.5],
  ]);
  deepEqual(await json(text, [{ name: "x", path: "$..my-x" }]), [["1.5"], ["2,5"]]);
  deepEqual(await json(text, [{ name: "x", path: "$.a[?(@.id == 3)]" }]), [['{"id":3,"my-x":"2,5"}']]);
  deepEqual(await json('{"2":{"v":1},"1":{"v":2}}', [{ name: "v", path: "$.*.v" }]), [["1"], ["2"]]);
  deepEqual(await json('{"2":{"v":1}}', [{ name: "v", path: "$.2.v" }, { name: "c", path: "$.constructor" }]), [[
    "1",
    null,
  ]]);
  await rejects(json(text, [id, x], { defaultPathLeafToNull: false }), /finds 2 values, but another finds 3/);
  await rejects(json(text, [{ name: "x", path: "$.b" }], { ignoreMissingPath: false }), /finds no value/);
  await rejects(json("[".repeat(5000), [id]), /levels deep/);
  match(await refusalsOf(jsonStep(text, [{ name: "n", path: "$.a.length()" }])), /A function in a JSON path/);
});

const XML = '<?xml version="1.0"?><r xmlns="u:a" xmlns:p="u:p" v="7"><i id="1"><p:n> a&amp;b </p:n></i><i id="2"/></r>';

Deno.test("Get data from XML loops over nodes, in a file or a field", async () => {
  const field = [
    { name: "id", xpath: "id", element_type: "attribut", type: "Integer" },
    { name: "n", xpath: "p:n", trim_type: "both", repeat: true },
    { name: "v", xpath: "../@v" },
  ];
  const step = {
    name: "in",
    type: "getXMLData",
    file: { name: "a.xml" },
    loopxpath: "/r/i",
    fields: { field },
    rownum: true,
    rownum_field: "nr",
  };
  deepEqual((await runKtr(ktr([step]), { "a.xml": XML })).rows.in, [[1, "a&b", "7", 1], [2, "a&b", "7", 2]]);
  const whole = {
    XmlField: "doc",
    loopxpath: "//i[@id > 1]",
    fields: { field: { name: "x", xpath: ".", result_type: "singlenode" } },
  };
  deepEqual(
    (await runKtr(fromField("getXMLData", "<r><i id='1'/><i id='2'>x</i></r>", whole))).rows.in.map((row) => row[1]),
    ['<i id="2">x</i>'],
  );
  for (const declared of ['"b"', 'SYSTEM "a.xml"']) {
    const text = `<!DOCTYPE r [<!ENTITY a ${declared}>]><r>&a;</r>`;
    await rejects(runKtr(fromField("getXMLData", text, whole), { "a.xml": "b" }), /not XML: entity/);
  }
  await rejects(runKtr(fromField("getXMLData", "<a>".repeat(300) + "</a>".repeat(300), whole)), /levels deep/);
});

Deno.test("Property input and Load file content read whole files", async () => {
  const files = {
    "a.properties": "# c\na\\ b = 1\\\n   2\nc:\\u00e9\\\\\nd\n",
    "a.ini": "[x]\na=1\n; c\n[y]\nb = 2\n",
  };
  const fields = { field: [{ name: "k", column: "KEY" }, { name: "v", column: "value" }] };
  const { rows } = await runKtr(
    ktr([
      { name: "p", type: "PropertyInput", file: { name: "a.properties" }, fields },
      {
        name: "i",
        type: "PropertyInput",
        from: [],
        file_type: "ini",
        section: "y",
        ini_section: true,
        ini_section_field: "s",
        file: { name: "a.ini" },
        fields,
      },
      {
        name: "l",
        type: "LoadFileInput",
        from: [],
        file: { name: "a.ini" },
        fields: { field: [{ name: "c" }, { name: "n", element_type: "size", type: "Integer" }] },
      },
    ]),
    files,
  );
  deepEqual([rows.p, rows.i, rows.l], [[["a b", "12"], ["c", "é\\"], ["d", null]], [["b", "2", "y"]], [[
    files["a.ini"],
    22,
  ]]]);
});

const GRID = dataGrid("grid", { s: "String", n: "Integer" }, [['a/"<', 1000], [null, 2], ["c", null]]);

Deno.test("JSON output gathers rows into blocks", async () => {
  const field = [{ name: "s", element: "b" }, { name: "n", element: "a" }];
  const blocks = async (nrRowsInBloc: number) =>
    (await runKtr(
      ktr([GRID, {
        name: "out",
        type: "JsonOutput",
        jsonBloc: "d",
        outputValue: "j",
        nrRowsInBloc,
        fields: { field },
      }]),
    )).rows.out;
  const items = [String.raw`{"a":1000,"b":"a\/\"<"}`, '{"a":2,"b":null}', '{"a":null,"b":"c"}'];
  deepEqual(await blocks(0), [[null, null, `{"d":[${items}]}`]]);
  deepEqual(await blocks(2), [[null, 2, `{"d":[${items.slice(0, 2)}]}`], [null, null, `{"d":[${items[2]}]}`]]);
  deepEqual((await blocks(1))[2], ["c", null, `{"d":[${items[2]}]}`]);
});

Deno.test("Add XML writes elements and attributes", async () => {
  const field = [{ name: "s" }, { name: "n", attribute: true }];
  const texts = async (file: object) =>
    (await runKtr(
      ktr([GRID, { name: "out", type: "AddXML", valueName: "x", xml_repeat_element: "r", file, fields: { field } }]),
    )).rows.out.map((row) => row[2]);
  deepEqual(await texts({ omitXMLheader: true }), [
    '<r n="1,000"><s>a/"&lt;</s></r>',
    '<r n="2"><s/></r>',
    '<r n=""><s>c</s></r>',
  ]);
  const header = '<?xml version="1.0" encoding="UTF-8"?>';
  deepEqual((await texts({ omitNullValues: true })).slice(1), [`${header}<r n="2"/>`, `${header}<r><s>c</s></r>`]);
});

Deno.test("a document that cannot be read or converted takes the error hop", async () => {
  const field = { name: "n", path: "$.n", type: "Integer" };
  const { rows } = await runKtr(ktr([
    dataGrid("grid", { doc: "String" }, [['{"n":1}'], ["{"], ['{"n":"x"}']]),
    { name: "in", type: "JsonInput", IsInFields: true, valueField: "doc", fields: { field } },
    { name: "bad", type: "Dummy" },
  ], { step_error_handling: { error: { source_step: "in", target_step: "bad", is_enabled: true } } }));
  deepEqual([rows.in, rows.bad.flat().sort()], [[['{"n":1}', 1]], ["{", '{"n":"x"}']]);
});
