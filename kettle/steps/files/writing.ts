// What the steps that write files share.
import type { Element } from "../../element.ts";
import { templateLiteral, textLiteral } from "../../sql.ts";
import type { NativeOptions } from "../../step.ts";
import { templated } from "../../text.ts";
import { encodingOf, localPath } from "./reading.ts";

export const WRITER_OPTIONS = ["create_parent_folder", "add_to_result_filenames", "AddToResult"];

/** The options of a `text-output` for the File tab. `part` is SQL for which of several files a row goes to. */
export function fileOptions(xml: Element, { fileField, part }: { fileField?: string; part?: string }): NativeOptions {
  const file = xml.child("file"), name = file.child("name");
  const mask = file.flag("SpecifyFormat") && file.text("date_time_format");
  const [hasDate, hasTime] = [file.flag("add_date"), file.flag("add_time")];
  const stamp = mask || `${hasDate ? "_yyyyMMdd" : ""}${hasTime ? "_HHmmss" : ""}`;
  const copy = file.flag("split") ? "_0" : "", extension = file.text("extention", "extension");
  const ending = extension ? `.${extension}` : "";
  const varying = [
    stamp && `date_to_str(now(), ${textLiteral(stamp)}, 'java')`,
    copy && textLiteral(copy),
    part && `'_' || ${part}`,
    ending && templateLiteral(ending),
  ].filter(Boolean);
  const isFixed = !stamp && !part && !fileField;
  return {
    ...fileField ? { fileField } : { file: localPath(name) + (isFixed ? templated(copy + ending) : "") },
    suffix: isFixed ? undefined : varying.join(" || ") || undefined,
    append: file.flag("append") || undefined,
    whenEmpty: file.flag("do_not_open_new_file_init", "DoNotOpenNewFileInit") ? "skip" : undefined,
    encoding: encodingOf(xml.child("encoding")),
  };
}

/** SQL for texts in turn, where NULL is empty. A string is SQL, and an array holds fixed text. */
export function concatenation(parts: readonly (string | readonly [string])[]): string {
  const merged: (string | [string])[] = [];
  for (const part of parts) {
    const last = merged.at(-1);
    if (typeof part === "string") merged.push(part);
    else if (Array.isArray(last)) last[0] += part[0];
    else if (part[0] !== "") merged.push([part[0]]);
  }
  return `concat(${merged.map((part) => typeof part === "string" ? part : textLiteral(part[0])).join(", ") || "''"})`;
}
