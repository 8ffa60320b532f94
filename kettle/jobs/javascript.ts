import { orderedRecord } from "../../engine/raw_options.ts";
import { lenient } from "../text.ts";
import type { KettleEntry } from "./entry.ts";

/** Kettle's names, each with what makes it. Only those that a script mentions are put before it. */
const GLOBALS: readonly (readonly [mention: RegExp, definition: string])[] = [
  [/\.equals/, "String.prototype.equals = function (other) { return String(this) === other; };"],
  [
    /\.equalsIgnoreCase/,
    "String.prototype.equalsIgnoreCase = function (other) { return this.toLowerCase() === other?.toLowerCase(); };",
  ],
  [/\bexit_status\b/, "globalThis.exit_status = exitStatus;"],
  [/\bis_windows\b/, "globalThis.is_windows = false;"],
  [
    /\bparent_(job|workflow)\b/,
    `const known = new Map(Object.entries(variables).filter(([name, value]) => value !== "$" + "{" + name + "}"));
globalThis.parent_job = globalThis.parent_workflow = {
  getVariable: (name, otherwise = null) => known.get(name) ?? otherwise,
  setVariable: (name, value) => (known.set(name, String(value ?? "")), setVariable(name, value)),
};`,
  ],
  [
    /\b(rows|previous_result)\b/,
    `globalThis.rows = rows.map((row) => {
  const getter = (read) => (key, otherwise = null) => {
    const name = Object.keys(row).find((name, i) => i === key || name.toLowerCase() === String(key).toLowerCase());
    if (name === undefined) throw new Error("The row has no field " + key);
    return row[name] === null || row[name] === "" ? otherwise : read(row[name]);
  };
  return { getString: getter(String), getInteger: getter(Number), getNumber: getter(Number), size: () => Object.keys(row).length };
});
const list = (all) => ({ size: () => all.length, isEmpty: () => all.length === 0, get: (i) => all[i] });
globalThis.previous_result = { getRows: () => list(globalThis.rows), getExitStatus: () => exitStatus };`,
  ],
];

const OUT_OF_REACH = new RegExp(
  [
    /\b(?:Packages|java|javax|org)\.\w+/,
    /(?<![.\w])(?:lines_(?:input|output|updated|rejected|read|written)|files_retrieved|_entry_|_action_)\b/,
    /(?<![.\w"' ] ?)\b(?:errors|nr)\b(?= *[=<>!])|(?<=[(|&] *)\b(?:errors|nr)\b/,
    /\bparent_(?:job|workflow)\.(?![gs]etVariable\(\s*(?:"[^"\\]+"|'[^'\\]+')\s*[,)])\w+/,
    /\bprevious_result\.(?!getRows\b|getExitStatus\b)\w+/,
  ].map(({ source }) => source).join("|"),
);

export const javascript: KettleEntry = {
  ids: ["EVAL"],
  title: "JavaScript",
  becomes: ["script"],
  notes: [
    "It has `rows`, `exit_status`, `previous_result.getRows()`, and `parent_job.getVariable` and `setVariable` with " +
    "names that are written out. Java and the counts of lines and errors are refused.",
  ],
  lower(xml) {
    const element = xml.child("script"), text = element.required();
    const [missing] = OUT_OF_REACH.exec(text.replace(/^\s*\/\/.*/gm, "")) ?? [];
    if (missing) throw element.unsupported(`This use of ${missing} in the script`);
    const namesIn = (calls: RegExp): string[] => [...new Set(Array.from(text.matchAll(calls), ([, name]) => name))];
    const read = namesIn(/\.getVariable\(\s*["']([^"']+)/g), sets = namesIn(/\.setVariable\(\s*["']([^"']+)/g);
    const definitions = GLOBALS.filter(([mention]) => mention.test(text)).map(([, definition]) => definition);
    return [{
      type: "script",
      variables: read.length > 0 ? orderedRecord(read.map((name) => [name, lenient(`\${${name}}`)])) : undefined,
      sets: sets.length > 0 ? sets : undefined,
      // The answer is the value of its last statement.
      script: [...definitions, `return !!(0, eval)(${JSON.stringify(text)});`].join("\n"),
    }];
  },
};
