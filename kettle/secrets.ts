import { mapScalars, optionAt } from "../engine/raw_options.ts";
import { isSecretName } from "../engine/secrets.ts";
import { variablesIn } from "../engine/variables.ts";

type Path = readonly (string | number)[];

/** Below these, a name is a column's, or a property of a record. */
const DATA_MAPS = ["fields", "aggregates", "rows", "cases", "keys", "columns", "services", "set"];
const IN_URL = /(:\/\/[^\s:@/]*:)([^\s@/]+)(?=@)|([?&]([\w.-]+)=)([^\s&#]+)/g;

export interface WithoutSecrets {
  readonly value: Record<string, unknown>;
  /** The environment variables that must now be set. Each takes its secret plain, or masked as in the Kettle file. */
  readonly names: string[];
}

/** A document's value with `${env:NAME}` in place of each password, token or key that is written out in it. */
export function withSecretsAsVariables(value: Readonly<Record<string, unknown>>): WithoutSecrets {
  const secrets = new Map<string, string>(), holders = new Set<string>();

  function standIn(secret: string, path: Path, what: string): string {
    const [section, item] = path;
    const owner = typeof item === "number" ? optionAt(value, [section, item, "name"]) : item;
    const words = (owner === what ? what : `${owner}_${what}`).toUpperCase().match(/[A-Z\d]+/g) ?? ["SECRET"];
    const stem = words.join("_").replace(/^\d/, "_$&");
    let name = stem;
    for (let count = 2; (secrets.get(name) ?? secret) !== secret; count++) name = `${stem}_${count}`;
    secrets.set(name, secret);
    return `\${env:${name}}`;
  }

  /** The name under which a scalar stands, if that is a secret's. */
  function secretAt(path: Path): string | undefined {
    const key = String(path.at(-1)), above = String(path.at(-2));
    if (path[0] === "parameters") {
      return key === "default" && (holders.has(above) || isSecretName(above)) ? above : undefined;
    }
    if (path.slice(0, -1).some((part, i) => i !== 1 && DATA_MAPS.includes(String(part)))) return undefined;
    const name = key === "value" ? above : key;
    return isSecretName(name) || (path.includes("variables") && holders.has(name)) ? name : undefined;
  }

  function replaced(scalar: unknown, path: Path): unknown {
    if (typeof scalar !== "string") return scalar;
    const hide = (text: string, name: string): string => {
      const variables = variablesIn(text);
      for (const variable of variables) holders.add(variable);
      return /^(Bearer |Basic )?$/.test(text.replace(/(?<!\$)\$\{[^}]*\}|%%[\w.]+%%/g, ""))
        ? text
        : standIn(text, path, name);
    };
    const name = secretAt(path);
    if (name !== undefined) return hide(scalar, name);
    if (!/^\w+:\/\/|^\$\{/.test(scalar) || path.includes("rows")) return scalar;
    return scalar.replace(
      IN_URL,
      (whole, user?: string, password?: string, lead?: string, key?: string, given?: string) => {
        if (user !== undefined) return user + hide(password!, "password");
        return isSecretName(key!) ? lead + hide(given!, key!) : whole;
      },
    );
  }

  // The first pass learns which parameters and variables hold secrets.
  mapScalars(value, replaced);
  secrets.clear();
  return { value: mapScalars(value, replaced) as Record<string, unknown>, names: [...secrets.keys()] };
}
