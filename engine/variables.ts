import { quoted, SamovarError } from "./errors.ts";

/** A variable's value: `null` for a declared parameter without one, `undefined` for an unknown name. */
export type Variables = (name: string) => string | null | undefined;

/** Makes a value safe to follow the text before it, in which earlier values are already escaped, or throws a data error. */
export type Escape = (value: string, before: string, after?: string) => string;

export const DATA_FOLDER_VARIABLE = "Internal.Data.Directory";
const ENVIRONMENT_PREFIX = "env:";
const REFERENCE = /\$\$\{|\$\{([^${}]*)(\}?)/g;

/**
 * Replaces each `${NAME}` by its value, in one pass, so a value is never expanded again. `$${` is a literal `${`.
 * @throws SamovarError naming an unknown variable.
 */
export function expandVariables(
  text: string,
  variable: Variables,
  escapeOf?: (name: string) => Escape | undefined,
): string {
  let output = "", end = 0;
  for (const { 0: reference, 1: name, 2: closed, index } of text.matchAll(REFERENCE)) {
    output += text.slice(end, index);
    end = index + reference.length;
    const value = name === undefined ? "${" : valueOf(name, closed, variable);
    output += (name === undefined ? undefined : escapeOf?.(name)?.(value, output, text.slice(end))) ?? value;
  }
  return output + text.slice(end);
}

function valueOf(name: string, closed: string, variable: Variables): string {
  if (!closed) {
    throw new SamovarError("invalid_definition", 'A "${" has no closing "}"; write "$${" for a literal one');
  }
  const value = variable(name);
  if (value !== undefined) return value ?? "";
  throw new SamovarError(
    "undefined_parameter",
    name.startsWith(ENVIRONMENT_PREFIX)
      ? `The environment variable ${quoted(name.slice(ENVIRONMENT_PREFIX.length))} is not set`
      : `Unknown variable ${quoted(name)}; set it with --var, in samovar.yaml or in kettle.properties, or declare it ` +
        "as a parameter",
  );
}

const PERCENT_REFERENCE = /(?<!\$)%%((?:env:)?[A-Za-z_][\w.]*)%%/g;
const MATCHES_PATTERNS = /\b(i?like|similar)\b|~~/i;

/**
 * The text with `${NAME}` for each `%%NAME%%` that names a variable. Any other `%%` is left, and so is all of it in SQL
 * that matches patterns.
 */
export function withBraces(text: string, variable: Variables, isSql = false): string {
  if (!text.includes("%%") || (isSql && MATCHES_PATTERNS.test(text))) return text;
  return text.replace(PERCENT_REFERENCE, (whole, name) => variable(name) === undefined ? whole : `\${${name}}`);
}

/** The names that a text refers to. */
export function variablesIn(text: string): string[] {
  return Array.from(text.matchAll(REFERENCE), ([, name]) => name).filter((name) => name !== undefined);
}

const valuesRead = new Set<string>();

/** What `env:NAME` has given so far, since the environment is where secrets are kept, and every password. */
export const environmentValues: ReadonlySet<string> = valuesRead;

export function noteSecret(value: string): void {
  if (value) valuesRead.add(value);
}

/** `env:NAME` is the process's environment variable. */
export const environmentVariables: Variables = (name) => {
  const value = /^env:[^=\0]+$/.test(name) ? Deno.env.get(name.slice(ENVIRONMENT_PREFIX.length)) : undefined;
  if (value) valuesRead.add(value);
  return value;
};

/** These values, exactly as they are, over the variables below. */
export function withValues(values: Readonly<Record<string, string | null>>, below: Variables): Variables {
  return (name) => Object.hasOwn(values, name) ? values[name] : below(name);
}

/**
 * Values from a file, which may refer to each other and to the variables below. Each is expanded when it is asked for,
 * so one that cannot be breaks only what uses it. `above` are a caller's values, which win.
 */
export function withTemplates(
  templates: Readonly<Record<string, string>>,
  below: Variables,
  above: Readonly<Record<string, string | null>> = {},
): Variables {
  const expanding = new Set<string>();
  const expanded = new Map<string, string>();
  const variable = withValues(above, (name) => {
    if (!Object.hasOwn(templates, name)) return below(name);
    if (expanding.has(name)) {
      const shadowed = below(name);
      if (shadowed !== undefined) return shadowed;
      throw new SamovarError("invalid_definition", `The variable ${quoted(name)} is defined in terms of itself`);
    }
    if (!expanded.has(name)) {
      expanding.add(name);
      try {
        expanded.set(name, withinLimit(name, expandVariables(withBraces(templates[name], variable), variable)));
      } finally {
        expanding.delete(name);
      }
    }
    return expanded.get(name);
  });
  return variable;
}

const MAX_VALUE_LENGTH = 1_000_000;

export function withinLimit(name: string, value: string): string {
  if (value.length <= MAX_VALUE_LENGTH) return value;
  throw new SamovarError("limit_exceeded", `The variable ${quoted(name)} is over ${MAX_VALUE_LENGTH} characters long`);
}
