import { type Command, Option } from "commander";
import type { Log } from "../engine/log.ts";
import { repeated, UsageError } from "./arguments.ts";
import { dataOption, formatOption, withFolderOrServer } from "./options.ts";

const WHERE = `
A folder needs no password, whether or not its server is running. --url takes
credentials as for sql.`;

export function declareUser(program: Command, log: Log): void {
  const user = program.command("user").summary("manage users and their roles").addHelpText(
    "after",
    `${WHERE} A new password is asked for, or read from stdin.

Examples:
  samovar user add ana --role analysts --dir plant
  samovar user grant ana operations --url https://edge.example:8080`,
  );
  const load = (): Promise<typeof import("./user.ts")> => import("./user.ts");
  subcommand(user, "list", "list the users").addOption(formatOption())
    .action(async (options) => (await load()).list(options, log));
  withoutPassword(subcommand(user, "add <name>", "add a user"))
    .option("--role <role>", "admin, operations, or one that services list under access; may be repeated", repeated)
    .action(async (name, options) => (await load()).add(name, options, log));
  withoutPassword(subcommand(user, "password <name>", "set a user's password, and end their sessions"))
    .action(async (name, options) => (await load()).password(name, options, log));
  for (const [change, summary] of [["grant", "give a user a role"], ["revoke", "take a role from a user"]] as const) {
    subcommand(user, `${change} <name> <role>`, summary)
      .action(async (name, role, options) => (await load()).changeRole(change, { name, role }, options, log));
  }
  subcommand(user, "remove <name>", "remove a user, with their tokens and open connections")
    .action(async (name, options) => (await load()).remove(name, options, log));
}

export function declareToken(program: Command, log: Log): void {
  const token = program.command("token").summary("manage API tokens").addHelpText(
    "after",
    `${WHERE}

Examples:
  samovar token create wall --read readings --dir plant
  samovar token create gateway --ingest readings --expires-in 365d
  samovar token revoke wall`,
  );
  const load = (): Promise<typeof import("./token.ts")> => import("./token.ts");
  subcommand(token, "list", "list the tokens").addOption(formatOption())
    .action(async (options) => (await load()).list(options, log));
  subcommand(token, "create <name>", "create a token, and print it")
    .option("--for <user>", "whom it acts for (default: admin, or with --url, whoever signs in)")
    .option("--read <service>", "limit it to reading this service; may be repeated", repeated)
    .option("--ingest <endpoint>", "limit it to posting to this http-consumer; may be repeated", repeated)
    .option("--expires-in <duration>", "such as 30d (default: never)")
    .action(async (name, options) => (await load()).create(name, options, log));
  subcommand(token, "revoke <id-or-name>", "revoke a token, and end its open connections")
    .action(async (which, options) => (await load()).revoke(which, options, log));
}

function subcommand(parent: Command, usage: string, summary: string): Command {
  return withFolderOrServer(parent.command(usage).description(summary)).addOption(dataOption());
}

/** Commander's own refusals would repeat the password. */
function withoutPassword(command: Command): Command {
  return command.allowExcessArguments().addOption(new Option("--password [text]").hideHelp())
    .hook("preAction", () => {
      if (command.args.length === 1 && command.opts().password === undefined) return;
      throw new UsageError(
        "Give only a name. A password is never an argument: type it when asked, or pipe it to stdin",
      );
    });
}
