import * as z from "zod";
import { checkConnection } from "../../engine/connection.ts";
import { didYouMean, type Place, quoted, SamovarError } from "../../engine/errors.ts";
import type { Logging } from "../../engine/events.ts";
import { checkOptions, namedValues } from "../../engine/options.ts";
import { problemsOf } from "../../engine/problems.ts";
import { isRecord } from "../../engine/raw_options.ts";
import type { Connection, ConnectionType } from "../../engine/step.ts";
import { isTimeZone } from "../../engine/values/time.ts";
import { environmentVariables, type Variables, withTemplates } from "../../engine/variables.ts";
import { durabilityOption } from "../../streaming/intake/consumer.ts";
import { connectionsIn, connectionsOption } from "./connections.ts";
import { fileProblem } from "./files.ts";
import { type Limits, limitsOptions } from "./limits.ts";
import { isLoopback } from "./loopback.ts";
import { martOption, type MartSettings, projectLoggingOption } from "./mart_settings.ts";
import { parseYaml } from "./yaml_file.ts";

export interface BrokerSettings {
  readonly port: number;
  readonly host: string;
  /** Each user's password. */
  readonly users?: Record<string, string>;
}

export interface Settings {
  readonly timeZone: string;
  /** `--var` over the project's variables over `env:`. */
  readonly variables: Variables;
  /** By name. Each throws if its settings are wrong, so that it breaks only what uses it. */
  readonly connections: ReadonlyMap<string, () => Connection>;
  /** By service, in lower case: the roles that may read it, beside those in its own file. */
  readonly access: ReadonlyMap<string, readonly string[]>;
  /** Where each name in `access` stands, as it is written. */
  readonly grantPlaces: ReadonlyMap<string, Place>;
  /** The names of those of the type `spark`. */
  readonly sparkConnections: readonly string[];
  readonly broker?: BrokerSettings;
  readonly limits: Limits;
  /** For streams that do not say. */
  readonly durability: "disk" | "memory";
  readonly mart: MartSettings;
  /** For files that do not say. */
  readonly logging: Logging;
}

const broker = z.strictObject({
  port: z.int().min(0).max(65_535).default(1883),
  host: z.string().min(1).default("127.0.0.1"),
  users: namedValues(z.string().min(1)).refine((users) => users.size > 0, "name at least one user")
    .transform((users) => Object.fromEntries(users)).optional(),
}).refine(({ host, users }) => isLoopback(host) || users, {
  path: ["host"],
  error: 'a broker that other machines can reach needs "users", as a map of names to passwords',
});

const access = namedValues(z.array(z.string().min(1))).optional().transform((granted) =>
  new Map(Array.from(granted ?? [], ([service, roles]) => [service.toLowerCase(), roles]))
);

export const expandedSettings = z.object({
  access,
  timeZone: z.string().refine(isTimeZone, "expected a time zone such as UTC or Europe/Berlin").default("UTC"),
  broker: broker.optional(),
  limits: limitsOptions,
  durability: durabilityOption.default("disk"),
  mart: martOption,
  logging: projectLoggingOption,
});

export const settingsFile = z.strictObject({
  timeZone: z.unknown().optional(),
  variables: namedValues(z.string()).nullish(),
  connections: connectionsOption,
  access: z.unknown().optional(),
  broker: z.unknown().optional(),
  limits: z.unknown().optional(),
  durability: z.unknown().optional(),
  mart: z.unknown().optional(),
  logging: z.unknown().optional(),
});

export function defaultSettings(
  overrides: Readonly<Record<string, string>>,
  base: Readonly<Record<string, string>> = {},
): Settings {
  return {
    variables: withTemplates(base, environmentVariables, overrides),
    connections: new Map(),
    grantPlaces: new Map(),
    sparkConnections: [],
    ...expandedSettings.parse({}),
  };
}

/**
 * Reads `samovar.yaml`. `problems` are those of single connections, besides variables that are not set.
 * @throws SamovarError if the file as a whole cannot be used.
 */
export function readSettings(
  file: string,
  text: string,
  overrides: Readonly<Record<string, string>>,
  connectionTypes: readonly ConnectionType[],
  base: Readonly<Record<string, string>> = {},
): { settings: Settings; problems: SamovarError[] } {
  const { value, locate } = parseYaml(file, text);
  const raw = value ?? {};
  if (!isRecord(raw)) throw fileProblem(file, "Expected a map of settings, such as timeZone or connections");
  const written = checkOptions(settingsFile, raw, locate);
  const variables = withTemplates(
    { ...base, ...Object.fromEntries(written.variables ?? []) },
    environmentVariables,
    overrides,
  );
  const expanded = checkOptions(
    expandedSettings,
    {
      timeZone: raw.timeZone,
      access: raw.access,
      broker: raw.broker,
      limits: raw.limits,
      durability: raw.durability,
      mart: raw.mart,
      logging: raw.logging,
    },
    locate,
    variables,
  );

  const { connection: martConnection } = expanded.mart;
  if (martConnection !== undefined && written.connections?.get(martConnection)?.type !== "postgres") {
    const hint = written.connections?.has(martConnection)
      ? ""
      : didYouMean(martConnection, written.connections?.keys() ?? []);
    throw new SamovarError("invalid_definition", `There is no postgres connection ${quoted(martConnection)}${hint}`, {
      place: locate(["mart", "connection"]),
    });
  }

  const problems: SamovarError[] = [];
  const connections = new Map<string, () => Connection>();
  for (const [name, definition] of connectionsIn(file, raw, locate)) {
    try {
      const connection = checkConnection(definition, connectionTypes, variables);
      connections.set(name, () => connection);
    } catch (error) {
      problems.push(...problemsOf(error).filter(({ code }) => code !== "undefined_parameter"));
      connections.set(name, () => {
        throw error;
      });
    }
  }
  const sparkConnections = [...written.connections ?? []].flatMap(([name, { type }]) => type === "spark" ? [name] : []);
  const granted = isRecord(raw.access) ? Object.keys(raw.access) : [];
  const grantPlaces = new Map(granted.map((name) => [name, locate(["access", name], { key: true })]));
  return { settings: { ...expanded, variables, connections, grantPlaces, sparkConnections }, problems };
}
