import { didYouMean, quoted } from "../../engine/errors.ts";
import type { SessionDefaults, SqlSession } from "../../services/api.ts";
import { overLimit, PostgresError } from "./errors.ts";
import { KNOWN_SETTINGS } from "./known_settings.ts";
import { POSTGRES_LIMITS } from "./limits.ts";
import type { Assignment } from "./setting_syntax.ts";
import { settingOfZone, zoneOf } from "./time_zones.ts";

const PARAMETER = "samovar.parameter.";
const TRANSACTION_MODES = ["transaction_isolation", "transaction_read_only", "transaction_deferrable"];

type Values = ReadonlyMap<string, string>;

interface Origin {
  readonly database: string;
  /** What the connection began with. */
  readonly initial: Values;
  defaults(): SessionDefaults;
}

/** A connection's settings, by lower-case name. They are immutable, so a rollback only takes up earlier ones again. */
export class Settings {
  #session?: SqlSession;

  /** `lasting` are the values without those that end with the transaction. */
  private constructor(private readonly origin: Origin, readonly values: Values, private readonly lasting = values) {}

  static start(user: string, database: string, given: readonly Assignment[], defaults: Origin["defaults"]): Settings {
    const initial = new Map(KNOWN_SETTINGS.entries().map(([name, { initial }]) => [name, initial]));
    initial.set("session_authorization", user).set("timezone", settingOfZone(defaults().timeZone));
    const { values } = new Settings({ database, initial, defaults }, initial).with(given);
    return new Settings({ database, initial: values, defaults }, values).afterTransaction();
  }

  get session(): SqlSession {
    const parameters = this.values.entries().filter(([name]) => name.startsWith(PARAMETER));
    return this.#session ??= {
      database: this.origin.database,
      timeZone: zoneOf(this.get("timezone"))!,
      searchPath: this.get("search_path").split(",").map((name) => name.trim().replace(/^"(.*)"$/, "$1")),
      parameters: new Map(parameters.map(([name, value]) => [name.slice(PARAMETER.length), value])),
      settings: this.values,
    };
  }

  get(name: string): string {
    const value = this.values.get(name);
    if (value !== undefined) return value;
    throw name.includes(".") ? new PostgresError("undefined_object", `${quoted(name)} is not set`) : unknown(name);
  }

  with(assignments: readonly Assignment[]): Settings {
    if (assignments.length === 0) return this;
    const values = new Map(this.values), lasting = new Map(this.lasting);
    for (const { name, value: given, isLocal } of assignments) {
      if (!name.includes(".") && !KNOWN_SETTINGS.has(name)) throw unknown(name);
      const value = given === undefined ? this.origin.initial.get(name) : this.#checked(name, given);
      for (const map of isLocal ? [values] : [values, lasting]) {
        if (value === undefined) map.delete(name);
        else map.set(name, value);
      }
    }
    if (Math.max(values.size, lasting.size) > POSTGRES_LIMITS.settings) {
      throw overLimit(POSTGRES_LIMITS.settings, "settings");
    }
    return new Settings(this.origin, values, lasting);
  }

  reset(): Settings {
    return new Settings(this.origin, this.origin.initial);
  }

  afterTransaction(): Settings {
    const { lasting } = this, modes = TRANSACTION_MODES.map((name) => [name, lasting.get(`default_${name}`)!] as const);
    if (lasting === this.values && modes.every(([name, value]) => lasting.get(name) === value)) return this;
    return new Settings(this.origin, new Map([...lasting, ...modes]));
  }

  /** What a chained transaction takes over. */
  transactionModes(): Assignment[] {
    return TRANSACTION_MODES.map((name) => ({ name, value: this.get(name), isLocal: true }));
  }

  #checked(name: string, value: string): string {
    const { settingCharacters } = POSTGRES_LIMITS, known = KNOWN_SETTINGS.get(name);
    if (name.length + value.length > settingCharacters) throw overLimit(settingCharacters, "characters in a setting");
    if (name.startsWith("samovar.")) this.#checkParameter(name);
    if (!known) return value;
    if (!known.values) throw new PostgresError("cant_change_runtime_param", `${known.name} cannot be changed`);
    const read = known.values.read(value);
    if (read !== undefined) return read;
    const message = `${known.name} must be ${known.values.expected}, not ${quoted(value)}`;
    throw new PostgresError("invalid_parameter_value", message);
  }

  #checkParameter(setting: string): void {
    if (!setting.startsWith(PARAMETER)) {
      throw new PostgresError("undefined_object", `There is no setting ${quoted(setting)}; use ${PARAMETER}NAME`);
    }
    const name = setting.slice(PARAMETER.length), declared = this.origin.defaults().parameterNames;
    if (declared.some((each) => each.toLowerCase() === name)) return;
    const message = `No service declares a parameter ${quoted(name)}${didYouMean(name, declared)}`;
    throw new PostgresError("undefined_parameter", message);
  }
}

export function spellingOf(name: string): string {
  return KNOWN_SETTINGS.get(name)?.name ?? name;
}

function unknown(name: string): PostgresError {
  const message = `There is no setting ${quoted(name)}${didYouMean(name, KNOWN_SETTINGS.keys())}`;
  return new PostgresError("undefined_object", message);
}
