import { type Command, Option } from "commander";
import { assignment, FORMATS, serverUrl } from "./arguments.ts";

export function withFolderOrServer(command: Command): Command {
  return command
    .option("--dir <dir>", "the project folder (default: the current folder)")
    .addOption(
      new Option("--url <url>", "a running server, in place of a folder")
        .argParser(serverUrl).conflicts(["dir", "data", "var"]),
    )
    .option("--user <name>", "with --url, who to sign in as (default: admin)")
    .option("--tls-ca <file>", "with --url, the certificate of a private authority to trust, in PEM");
}

export function parameterOption(): Option {
  return new Option("--param <name=value>", "set a parameter; may be repeated").argParser(assignment);
}

export function variableOption(): Option {
  return new Option("--var <name=value>", "set a project variable; may be repeated").argParser(assignment);
}

export function formatOption(): Option {
  return new Option("--format <format>", "how to write rows").choices(FORMATS).default("table");
}

export function dataOption(): Option {
  return new Option("--data <dir>", "the data folder (default: .samovar in the project folder)");
}
