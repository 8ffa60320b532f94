import * as z from "zod";
import type { ConnectionType, PrepareContext } from "../../engine/step.ts";
import { Client } from "./client.ts";
import type { Dialect } from "./database.ts";
import { mysql } from "./mysql.ts";
import { postgres } from "./postgres.ts";
import { sqlite } from "./sqlite.ts";

const DIALECTS: Record<string, Dialect> = { postgres, mysql, sqlite };

function byUrl(type: string, description: string, schemes: RegExp, example: string): ConnectionType {
  const url = z.string().refine((text) => schemes.test(text), `must be a URL such as ${example}`)
    .describe(`Such as \`${example}\`, best given as \`\${env:NAME}\`.`);
  return { type, description, options: z.strictObject({ url }) };
}

export const DATABASE_CONNECTION_TYPES: readonly ConnectionType[] = [
  byUrl("postgres", "A PostgreSQL database.", /^postgres(ql)?:\/\//, "postgres://user:password@host/database"),
  byUrl("mysql", "A MySQL or MariaDB database.", /^(mysql|mariadb):\/\//, "mysql://user:password@host/database"),
  byUrl("mongodb", "A MongoDB database.", /^mongodb(\+srv)?:\/\//, "mongodb://user:password@host/database"),
  {
    type: "sqlite",
    description: "A SQLite database.",
    options: z.strictObject({ file: z.string().min(1).describe("Its path, relative to `samovar.yaml`.") }),
  },
];

export const connectionOption = z.string().min(1).describe(
  "A `postgres`, `mysql` or `sqlite` connection of the project.",
);

export function clientOf(name: string, context: PrepareContext): Client {
  const { type, url, file } = context.connection(name, Object.keys(DIALECTS), ["connection"]);
  return new Client(name, DIALECTS[type], String(url ?? file), context.timeZone);
}
