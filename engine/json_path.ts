import { quoted, SamovarError } from "./errors.ts";

const MAX_PATH_LENGTH = 1000;
const SEGMENT = /\.([^.[\]]+)|\[(\d{1,9})\]|\["([^"]*)"\]|\['([^']*)'\]/y;

/** The way to a value inside a JSON document. */
export interface JsonPath {
  /** It begins with `$`, the whole document. */
  readonly absolute: boolean;
  /** Object keys and array positions. */
  readonly segments: readonly (string | number)[];
}

/** Reads `a.b[0]`, `["key.with.dots"]`, `$.a` or `$`; `@` is the current item. */
export function parseJsonPath(text: string): JsonPath {
  const anchored = /^[$@](?:$|[.[])/.test(text);
  const rest = anchored ? text.slice(1) : text.startsWith("[") ? text : `.${text}`;
  const segments: (string | number)[] = [];
  for (SEGMENT.lastIndex = 0; SEGMENT.lastIndex < rest.length;) {
    const match = text.length <= MAX_PATH_LENGTH && SEGMENT.exec(rest);
    if (!match) {
      throw new SamovarError("invalid_value", `Cannot read the path ${quoted(text)}; write it like a.b[0] or a["b.c"]`);
    }
    segments.push(match[2] ? Number(match[2]) : match[1] ?? match[3] ?? match[4]);
  }
  return { absolute: anchored && text[0] === "$", segments };
}
