import * as z from "zod";
import { namedValues } from "../../engine/options.ts";
import { passwordOption } from "../../engine/password.ts";
import type { ConnectionType, PrepareContext } from "../../engine/step.ts";
import { Client } from "./client.ts";
import type { Dialect } from "./database.ts";
import { mysql } from "./mysql.ts";
import { postgres } from "./postgres.ts";
import { sqlite } from "./sqlite.ts";

const DIALECTS: Record<string, Dialect> = { postgres, mysql, sqlite };

/** MongoDB takes several, each perhaps with its port. */
const HOSTS = /^(?:(?:[\w.-]+|\[[\da-f:.]+\])(?::\d+)?(?:, *|$))+$/i;

const parts = z.object({
  host: z.string().regex(HOSTS, "must be a host's name or address").optional().describe(
    "In place of `url`, with the options below.",
  ),
  port: z.int().min(1).max(65_535).optional().describe("The port, if not the usual one."),
  database: z.string().optional().describe("The database's name."),
  username: z.string().optional().describe("The user to connect as."),
  password: passwordOption.optional().describe("That user's password, best given as `${env:NAME}`."),
  options: namedValues(z.string()).optional().describe("What a URL would have after its `?`."),
});

function urlOf(scheme: string, { host, port, database, username, password, options }: z.output<typeof parts>): string {
  const escaped = (text = ""): string => encodeURIComponent(text.toWellFormed());
  const user = username || password ? `${escaped(username)}${password ? `:${escaped(password)}` : ""}@` : "";
  const hosts = host!.split(/, */).map((each) => port && !/:\d+$/.test(each) ? `${each}:${port}` : each);
  const query = Array.from(options ?? [], (pair) => pair.map(escaped).join("=")).join("&");
  return `${scheme}://${user}${hosts.join(",")}/${escaped(database)}${query && `?${query}`}`;
}

function byUrl(type: string, description: string, schemes: RegExp): ConnectionType {
  const example = `${type}://user:password@host/database`;
  const url = z.string().refine((text) => schemes.test(text), `must be a URL such as ${example}`).optional()
    .describe(`Such as \`${example}\`, best given as \`\${env:NAME}\`.`);
  const options = z.strictObject({ url, ...parts.shape })
    .refine(
      ({ url, ...rest }) => url === undefined ? rest.host !== undefined : Object.keys(rest).length === 0,
      'give either "url", or "host" and the other parts',
    )
    .overwrite((given) => given.host === undefined ? given : { url: given.url ?? urlOf(type, given) });
  return { type, description, options };
}

export const DATABASE_CONNECTION_TYPES: readonly ConnectionType[] = [
  byUrl("postgres", "A PostgreSQL database.", /^postgres(ql)?:\/\//),
  byUrl("mysql", "A MySQL or MariaDB database.", /^(mysql|mariadb):\/\//),
  byUrl("mongodb", "A MongoDB database.", /^mongodb(\+srv)?:\/\//),
  {
    type: "sqlite",
    description: "A SQLite database.",
    options: z.strictObject({ file: z.string().min(1).describe("Its path, relative to the file that names it.") }),
  },
];

export const connectionOption = z.string().min(1).describe(
  "A `postgres`, `mysql` or `sqlite` connection of the project.",
);

export function clientOf(name: string, context: PrepareContext): Client {
  const { type, url, file } = context.connection(name, Object.keys(DIALECTS), ["connection"]);
  return new Client(name, DIALECTS[type], String(url ?? file), context.timeZone);
}
