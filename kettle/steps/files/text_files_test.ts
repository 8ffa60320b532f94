import { deepEqual, equal, match, rejects } from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { dataGrid, ktr, refusalsOf, runKtr } from "../../../tests/support/kettle.ts";
import { texts, workbook } from "../../../tests/support/workbook.ts";

const input = (field: object[], more = {}) => ({
  name: "in",
  type: "TextFileInput",
  separator: ";",
  enclosure: '"',
  noempty: true,
  file: { name: "a.txt", type: "CSV" },
  fields: { field },
  ...more,
});
const read = async (step, text: string) => (await runKtr(ktr([step]), { "a.txt": text })).rows.in;
const PAIR = [{ name: "k" }, { name: "n", type: "Integer" }];

async function inFolder<T>(work: (folder: string) => Promise<T>) {
  const folder = await Deno.makeTempDir();
  try {
    return await work(folder);
  } finally {
    await Deno.remove(folder, { recursive: true });
  }
}

Deno.test("Text file input has headers, footers, filters, null texts, defaults and repeats", async () => {
  const fields = [{ name: "k", repeat: true, trim_type: "both" }, { name: "n", type: "Integer", nullif: "n/a" }, {
    name: "d",
    ifnull: "x",
  }];
  const filter = [{ filter_string: `Base64: ${btoa("REM")}`, filter_position: 0 }, {
    filter_string: "end.",
    filter_is_last_line: true,
  }];
  const step = input(fields, {
    header: true,
    nr_headerlines: 2,
    footer: true,
    filters: { filter },
    rownum: true,
    rownum_field: "n",
  });
  const { rows, fields: names } = await runKtr(ktr([step]), {
    "a.txt": "title\n\nk;n\n a ;1;y\nrem b;2\n;N/A ; \n\nsum;1\nthe end.\nc;3\n",
  });
  deepEqual([names.in, rows.in], [["k", "n", "d", "n_1"], [["a", 1, "y", 1], ["a", null, "x", 2]]]);
});

Deno.test("Text file input reads fixed widths, and its limit counts the header", async () => {
  const fields = [{ name: "k", position: 0, length: 3 }, {
    name: "n",
    type: "Integer",
    position: 3,
    length: 3,
    trim_type: "both",
  }];
  const step = input(fields, { file: { name: "a.txt", type: "Fixed" }, header: true, limit: 3 });
  deepEqual(await read(step, "head\nab  12x\nc\nd  bad\n"), [["ab ", 12], ["c", null]]);
});

Deno.test("a limit holds for one file that a wildcard finds, and a second fails the step", async () => {
  const text = ktr([input(PAIR, { file: { name: ".", filemask: ".*txt", type: "CSV" }, limit: 1 })]);
  deepEqual((await runKtr(text, { "a.txt": "a;1\nb;2" })).rows.in, [["a", 1]]);
  await rejects(runKtr(text, { "a.txt": "a;1", "b.txt": "b;2" }), /A limit on the lines of several files/);
});

Deno.test("Text file input can ignore errors, or skip their lines", async () => {
  const lenient = { error_ignored: true, error_count_field: "count", error_fields_field: "which" },
    text = "a;x\nb;2\nc;\n";
  deepEqual(await read(input(PAIR, lenient), text), [["a", null, 1, "n"], ["b", 2, 0, null], ["c", null, 0, null]]);
  deepEqual(await read(input(PAIR, { error_ignored: true, error_line_skipped: true }), text), [["b", 2], ["c", null]]);
  match(await refusalsOf(ktr([input(PAIR, { layout_paged: true })])), /<layout_paged> is not supported/);
});

Deno.test("Text file input reads wildcards, and the names that Get file names finds", async () => {
  const files = { "d/2.txt": "b;2\nc;3\n", "d/1.txt": "a;1\n", "d/x.csv": "x;0", "e.txt": "e;5" };
  const file = { name: ["d", "e.txt", "none.txt"], filemask: [".*\\.txt", null, null] };
  const more = {
    rownum: true,
    rownum_field: "row",
    rownumByFile: true,
    shortFileFieldName: "short",
    sizeFieldName: "size",
  };
  const expected = [["a", 1, 1, "1.txt", 4], ["b", 2, 1, "2.txt", 8], ["c", 3, 2, "2.txt", 8], ["e", 5, 1, "e.txt", 3]];
  deepEqual((await runKtr(ktr([input(PAIR, { file, ...more })]), files)).rows.in, expected);
  const names = { name: "names", type: "GetFileNames", file, rownum: true, rownum_field: "nr" };
  const { rows, fields } = await runKtr(
    ktr([names, input(PAIR, { accept_filenames: true, accept_field: "filename", ...more })]),
    files,
  );
  deepEqual(rows.in, expected);
  equal(
    fields.names.join(),
    "filename,short_filename,path,type,exists,ishidden,isreadable,iswriteable,lastmodifiedtime,size,extension,uri,rooturi,nr",
  );
});

Deno.test("Get file names and File exists take paths from fields", async () => {
  const grid = dataGrid("grid", { path: "String", mask: "String" }, [["d", "a.*"], ["none", null], [null, null], [
    "d/b.txt",
    null,
  ]]);
  const { rows } = await runKtr(
    ktr([
      grid,
      {
        name: "exists",
        type: "FileExists",
        filenamefield: "path",
        resultfieldname: "is",
        includefiletype: true,
        filetypefieldname: "kind",
      },
      {
        name: "names",
        type: "GetFileNames",
        from: ["grid"],
        filefield: true,
        filename_Field: "path",
        wildcard_Field: "mask",
        dynamic_include_subfolders: true,
      },
    ]),
    { "d/a.txt": "", "d/b.txt": "", "d/e/a2.txt": "" },
  );
  deepEqual(rows.exists.map((row) => row.slice(2)), [[true, "folder"], [false, null], [false, null], [true, "file"]]);
  deepEqual(rows.names.map((row) => row[3]), ["a.txt", "a2.txt", "b.txt"]);
});

Deno.test("Text file input reads gzip, and Excel input converts each cell from its own type", () =>
  inFolder(async (folder) => {
    await Deno.writeFile(`${folder}/a.gz`, gzipSync("a;1\n"));
    deepEqual(await read(input(PAIR, { file: { name: `${folder}/a.gz`, compression: "GZip" } }), ""), [["a", 1]]);
    const cells = `<row>${texts("x", "h")}</row><row>${texts("x", " a ", "1,5", "2024-02-03")}</row>` +
      '<row r="4"><c/><c><v>7</v></c><c><v>2.5</v></c><c s="1"><v>45322</v></c></row>';
    await Deno.writeFile(`${folder}/a.xlsx`, workbook({ One: "", Two: cells }));
    const field = [{ name: "s" }, { name: "n", type: "Number", decimal: ",", group: "." }, {
      name: "d",
      type: "Date",
      format: "yyyy-MM-dd",
    }];
    const excel = {
      name: "in",
      type: "ExcelInput",
      header: true,
      noempty: true,
      sheetfield: "sheet",
      sheetrownumfield: "row",
      file: { name: `${folder}/a.xlsx` },
      sheets: { sheet: { name: "Two", startrow: 0, startcol: 1 } },
      fields: { field },
    };
    deepEqual(await read(excel, ""), [[" a ", 1.5, "2024-02-03T00:00:00.000Z", "Two", 2], [
      "7.0",
      2.5,
      "2024-01-31T00:00:00.000Z",
      "Two",
      4,
    ]]);
  }));

const GRID = dataGrid("grid", { s: "String", n: "Number" }, [["a;é", 1.5], ['q"', null], [null, 3]]);

function written(more: object, runs = 1, grid = GRID) {
  return inFolder(async (folder) => {
    const { file, ...options } = more as { file?: object };
    const step = {
      name: "out",
      type: "TextFileOutput",
      separator: ";",
      enclosure: '"',
      enclosure_fix_disabled: false,
      header: true,
      format: "UNIX",
      encoding: "ISO-8859-1",
      file: { name: `${folder}/a`, extention: "txt", ...file },
      ...options,
    };
    for (let run = 0; run < runs; run++) await runKtr(ktr([grid, step]));
    const text = (name: string) => new TextDecoder("latin1").decode(Deno.readFileSync(`${folder}/${name}`));
    return Object.fromEntries([...Deno.readDirSync(folder)].map(({ name }) => [name, text(name)]));
  });
}

Deno.test("Text file output encloses, formats, appends and splits", async () => {
  const rows = '"a;é";1.5\n"q""";\n;3.0\n';
  deepEqual(await written({ file: { append: true } }, 2), { "a.txt": `s;n\n${rows}${rows}` });
  const field = [{ name: "n", type: "Number", format: "0.00", decimal: ",", nullif: "-" }, { name: "s", length: 2 }];
  deepEqual(await written({ fields: { field }, enclosure_forced: true, format: "DOS", endedLine: "end" }), {
    "a.txt": 'n;"s"\r\n1,50;"a;"\r\n-;"q"""\r\n3,00;\r\nend',
  });
  deepEqual(await written({ file: { splitevery: 3 } }), {
    "a_0.txt": 's;n\n"a;é";1.5\n"q""";\n',
    "a_1.txt": "s;n\n;3.0\n",
  });
  match(Object.keys(await written({ file: { add_date: true, fast_dump: true } }))[0], /^a_\d{8}\.txt$/);
});

Deno.test("a fast dump prints values as Java does", async () => {
  const grid = dataGrid("grid", { d: "Date", t: "Timestamp", b: "Boolean" }, [[
    "2024/02/03 04:05:06.000",
    "2024-02-03 04:05:06.05",
    "Y",
  ]]);
  deepEqual(await written({ header: false, file: { fast_dump: true } }, 1, grid), {
    "a.txt": "Sat Feb 03 04:05:06 UTC 2024;2024-02-03 04:05:06.05;true\n",
  });
});
