import type { Element } from "../element.ts";
import { pathOf, templated } from "../text.ts";
import type { KettleEntry } from "./entry.ts";

/** The shell's quoting: an escaped character, a comment, or text in either kind of quotes. */
const QUOTED = /\\.|(?<=^|\s)#.*|"(?:\\[^]|[^"\\])*"|'[^']*'/g;

export const shell: KettleEntry = {
  ids: ["SHELL"],
  title: "Shell",
  becomes: ["shell"],
  notes: [
    "A variable's value is never read as shell text, and a script in a file gets no variables in its environment.",
    "Arguments from result rows, and scripts for Windows, are refused.",
  ],
  inert: ["set_logfile", "set_append_logfile", "add_date", "add_time"],
  lower(xml) {
    const folder = xml.text("work_directory")?.trim(), common = { directory: folder && pathOf(folder), timeout: 0 };
    const given = xml.children.filter(({ tag }) => /^argument\d+$/.test(tag)).concat(xml.all("arguments/argument"))
      .map((each) => templated(each.text() ?? ""));
    if (xml.flag("insertScript")) {
      if (given.length > 0) throw xml.unsupported("Passing arguments to an inserted script");
      return [{ type: "shell", ...inserted(xml.child("script")), ...common }];
    }
    const file = xml.child("filename"), path = pathOf(file.required());
    if (/\.(bat|cmd|exe|ps1)$/i.test(path)) throw file.unsupported("A program for Windows");
    const program = /^[/$]/.test(path) ? path : `\${Internal.Entry.Current.Directory}/${path}`;
    return [{ type: "shell", command: [program, ...given], ...common }];
  },
};

function inserted(element: Element): { script: string; shell: string[] } {
  const text = element.required(), [, line = "/bin/sh"] = /^#!(.*)/.exec(text) ?? [];
  if (!/\b(ba|da|k|z)?sh\b/.test(line)) throw element.unsupported("An inserted script for a program that is no shell");
  if (/^\s*(@?echo off|@echo|rem )|\b[A-Z]:\\/im.test(text)) throw element.unsupported("A script for Windows");
  // Kettle replaces a variable between single quotes too, where the shell does not.
  const script = text.replace(/%%([A-Za-z_][\w.]*)%%/g, "$${$1}").replace(/\$\{Internal\.[^${}]+\}/g, templated)
    .replace(QUOTED, (quote) => quote[0] === "'" ? quote.replace(/\$\{[^${}]+\}/g, `'"$&"'`) : quote);
  // Naming a variable in braces is what puts it into the environment.
  const bare = new Set(Array.from(script.matchAll(/\$([A-Za-z_]\w*)/g), ([, name]) => `\${${name}}`));
  return {
    script: bare.size > 0 ? `${script}\n# Uses ${[...bare].join(" ")}\n` : script,
    shell: [...line.trim().split(/\s+/), "-c"],
  };
}
