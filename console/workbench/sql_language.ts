import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { sql, SQLDialect } from "@codemirror/lang-sql";
import { syntaxTree } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import type { FunctionsResponse, ServiceJson } from "../../wire/http.ts";
import { quoteName, RESERVED } from "../../wire/names.ts";
import { servicesIn } from "./draft.ts";

const dialect = SQLDialect.define({
  keywords: [...RESERVED].join(" ") + " asc by cross desc end except exists explain filter full ilike inner interval " +
    "left limit nulls offset outer over partition right",
  types: "bigint boolean date decimal integer numeric text timestamp",
});

const nameOption = (name: string, rest: Omit<Completion, "label">): Completion => ({
  label: name,
  apply: quoteName(name),
  ...rest,
});

/** Highlighting, and completion of keywords, functions, services and the columns of the services in the query. */
export function sqlLanguage(
  chosen: ServiceJson,
  services: readonly ServiceJson[],
  functions: FunctionsResponse["functions"],
): Extension {
  const general = [
    ...services.map(({ name, kind }) => nameOption(name, { detail: `${kind} service`, boost: 1 })),
    ...functions.map(({ name, description }) => ({ label: name, detail: "function", info: description, boost: -1 })),
  ];
  function autocomplete(context: CompletionContext): CompletionResult | null {
    if (/String|Comment|Quoted/.test(syntaxTree(context.state).resolveInner(context.pos, -1).name)) return null;
    const { from, text } = context.matchBefore(/[\p{L}\p{N}_]*/u)!;
    const afterDot = /^[\p{L}_"]\.$/u.test(context.state.sliceDoc(Math.max(0, from - 2), from));
    if (/^\d/.test(text) || !(text || afterDot || context.explicit)) return null;
    const columns = [chosen, ...servicesIn(context.state.doc.toString(), services)]
      .flatMap(({ columns }) => columns.map(({ name, type }) => nameOption(name, { detail: type, boost: 2 })));
    return { from, options: afterDot ? columns : [...columns, ...general] };
  }
  return [sql({ dialect, upperCaseKeywords: true }), dialect.language.data.of({ autocomplete })];
}
