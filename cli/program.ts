import { Command, CommanderError, Option } from "commander";
import { LOG_LEVELS, type LogLevel } from "../engine/log.ts";
import { declareToken, declareUser } from "./account_commands.ts";
import { days, origin, port, rowCount, UsageError, windowLength } from "./arguments.ts";
import { failureLines } from "./failure.ts";
import { dataOption, formatOption, parameterOption, variableOption, withFolderOrServer } from "./options.ts";
import {
  LOG_FORMATS,
  OutputClosed,
  print,
  printLines,
  setLogFormat,
  stderrLog,
  tell,
  tellFailure,
} from "./terminal.ts";
import { ENGINES } from "../engine/definition.ts";

/** Runs one command line and gives its exit code. */
export async function main(args: readonly string[]): Promise<number> {
  let code = 0;
  const program = new Command("samovar")
    .description("Live SQL over message streams, files and databases.")
    .addOption(new Option("--log-level <level>", "how much to log on stderr").choices(LOG_LEVELS).default("info"))
    .addOption(new Option("--log-format <format>", "how to write stderr").choices(LOG_FORMATS).default("text"))
    .on("option:log-format", setLogFormat)
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      writeErr: (text) => tell(...text.trimEnd().split("\n")),
      outputError: (text) => tellFailure(...text.trimEnd().split("\n")),
    })
    .showHelpAfterError("Add --help for usage.")
    .exitOverride()
    .addHelpText("after", "\nResults go to stdout, logs to stderr. Exit status: 0 success, 1 failure, 2 bad usage.");
  const log = stderrLog(() => program.opts<{ logLevel: LogLevel }>().logLevel);

  // Each command's code loads only when it runs, which keeps start-up quick.
  declareServe(program).action(async (directory, options) => {
    code = await (await import("./serve.ts")).serve(directory, options, log);
  });
  const run = declareRun(program).action(async (file, options) => {
    code = await (await import("./run.ts")).run(file, options, log);
  });
  declareSql(program).action(async (query, options) => {
    code = await (await import("./sql.ts")).sql(query, options, log);
  });
  declareReplay(program).action(async (service, options) => {
    code = await (await import("./replay.ts")).replay(service, options, log);
  });
  declareMartClean(program).action(async (options) => {
    code = await (await import("./mart.ts")).cleanMart(options, log);
  });
  declareCheck(program).action(async (paths, options) => {
    code = await (await import("./check.ts")).check(paths, options, log);
  });
  declareConvert(program).action(async (file, options) => {
    await (await import("./convert.ts")).convert(file, options);
  });
  declareInit(program).action(async (directory) => {
    code = await (await import("./init.ts")).init(directory);
  });
  declareSchema(program).action(async () => {
    const { projectSchema } = await import("../services/project/json_schema.ts");
    await print(`${JSON.stringify(projectSchema(), null, 2)}\n`);
  });
  declareUser(program, log);
  declareToken(program, log);

  try {
    await program.parseAsync(args, { from: "user" }).catch(async (error) => {
      const file = run.args.find((argument) => !argument.startsWith("-"));
      if (error.code !== "commander.helpDisplayed" || file === undefined) throw error;
      await printLines(await (await import("./run.ts")).parameterHelp(file));
    });
    return code;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    if (error instanceof OutputClosed) return 0;
    tellFailure(...failureLines(error));
    return error instanceof UsageError ? 2 : 1;
  }
}

function declareServe(program: Command): Command {
  return program.command("serve")
    .summary("serve a project over HTTP, WebSocket and PostgreSQL's protocol")
    .description("Serve a project: run its streams, answer queries, and reload its files as they change.")
    .argument("[dir]", "the project folder (default: the bundled examples)")
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .option("--port <port>", "the HTTP port; 0 picks a free one", port, 8080)
    .option("--pg-port <port>", "the port for PostgreSQL clients; 0 picks a free one", port, 15432)
    .option("--tls-cert <file>", "a certificate and its chain in PEM, for TLS on every port")
    .option("--tls-key <file>", "the certificate's private key in PEM")
    .option("--behind-tls-proxy", "a proxy provides TLS, so ports may be open beyond this machine without it")
    .option("--cors <origin>", "let this site's pages call the API; may be repeated", origin)
    .addOption(dataOption())
    .addOption(variableOption())
    .addHelpText(
      "after",
      `
The first start creates the user admin, with the password in SAMOVAR_ADMIN_PASSWORD
or else a random one that is printed once.

Examples:
  samovar serve
  samovar serve plant --port 9000 --var SITE=north`,
    );
}

function declareRun(program: Command): Command {
  return program.command("run")
    .summary("run a transformation or job once")
    .description("Run a transformation or job once. One that reads a stream runs until Ctrl-C.")
    .argument("<file>", "its project is the nearest folder at or above it with a samovar.yaml, else its own folder")
    .addOption(parameterOption())
    .addOption(variableOption())
    .option("--print <step>", "write this step's rows to stdout")
    .addOption(formatOption())
    .addOption(new Option("--engine <engine>", "where to run, in place of the file's own choice").choices(ENGINES))
    .option("--explain", "print the Spark SQL, and run nothing")
    .addOption(dataOption())
    .addHelpText(
      "after",
      `
Examples:
  samovar run sales.yaml --param REGION=north
  samovar run --help nightly.yaml    (lists its parameters)
  samovar run sales.yaml --print totals --format csv > totals.csv`,
    );
}

function declareSql(program: Command): Command {
  const command = program.command("sql")
    .summary("query a project folder or a server")
    .description("Query the services of a project folder, or of a running server.")
    .argument("<query>", "a SELECT statement");
  return withFolderOrServer(command)
    .addOption(parameterOption())
    .addOption(variableOption())
    .addOption(formatOption())
    .addOption(new Option("--max-rows <count>", "stop after this many rows").argParser(rowCount).conflicts("follow"))
    .addOption(dataOption())
    .optionsGroup("Window options:")
    .option("--size <length>", "a row count, or a duration such as 10s", windowLength)
    .option("--every <length>", "how far apart windows start (default: the size)", windowLength)
    .option("--limit <length>", "a cap in the other unit: rows for time windows, a duration for rows", windowLength)
    .addOption(
      new Option("--mode <mode>", "by default, time if the size has a unit").choices(["rows", "time", "event"]),
    )
    .option("--emit <duration>", "also give the open window's result so far, this often", windowLength)
    .option("--time-zone <zone>", "the zone that whole days follow (default: the project's)")
    .option("--follow", "print each window as it closes, until Ctrl-C")
    .addHelpText(
      "after",
      `
With --url, credentials come from the environment: SAMOVAR_TOKEN, or SAMOVAR_PASSWORD
for --user. The user admin may use SAMOVAR_ADMIN_PASSWORD.

Examples:
  samovar sql "SELECT region, SUM(qty) FROM sales GROUP BY region" --dir shop
  samovar sql "SELECT * FROM readings" --url http://127.0.0.1:8080 --format csv
  samovar sql "SELECT AVG(temp) FROM readings" --size 1m --every 1s --follow`,
    );
}

function declareReplay(program: Command): Command {
  const command = program.command("replay")
    .summary("send a stream's rejected messages through again")
    .description("Send the messages in system.rejected through their stream again, after a fix.")
    .argument("<service>", "the name that they are listed under");
  return withFolderOrServer(command)
    .addOption(variableOption())
    .addOption(dataOption())
    .addHelpText(
      "after",
      `
A folder needs no password, whether or not its server is running. --url takes
credentials as for sql.

Examples:
  samovar replay readings --dir plant
  samovar replay readings --url http://127.0.0.1:8080`,
    );
}

function declareMartClean(program: Command): Command {
  return program.command("mart").description("look after the operations mart").command("clean")
    .summary("delete old runs and queries")
    .description("Delete the runs and queries that ended long ago. Runs that are still going stay.")
    .option("--max-age-days <days>", "how many days to keep (default: mart.maxAgeDays in samovar.yaml)", days)
    .option("--dir <dir>", "the project folder (default: the current folder)")
    .addOption(variableOption())
    .addOption(dataOption())
    .addHelpText("after", "\nExample:\n  samovar mart clean --max-age-days 30 --dir plant");
}

function declareCheck(program: Command): Command {
  return program.command("check")
    .summary("validate files without running them")
    .description("Validate files without running or connecting. Problems print as file:line:column: message.")
    .argument("[paths...]", "files or folders (default: the current folder)")
    .addOption(variableOption())
    .addHelpText(
      "after",
      `
Examples:
  samovar check
  samovar check plant/readings.yaml --var SITE=north`,
    );
}

function declareConvert(program: Command): Command {
  return program.command("convert")
    .summary("print a Kettle or Hop file as YAML")
    .description("Print the YAML that a .ktr, .kjb, .hpl or .hwf file stands for. Nothing runs.")
    .argument("<file>", "paths in the YAML are relative to this file's folder")
    .addOption(parameterOption())
    .addOption(variableOption())
    .addHelpText("after", "\nExample:\n  samovar convert sales.ktr > sales.yaml");
}

function declareSchema(program: Command): Command {
  return program.command("schema")
    .summary("print the JSON Schema of the YAML files")
    .description("Print the JSON Schema with which an editor completes and checks a project's YAML files.")
    .addHelpText("after", "\nExample:\n  samovar schema > samovar.schema.json");
}

function declareInit(program: Command): Command {
  return program.command("init")
    .summary("write a starter project")
    .description("Write a starter project, whose stream runs with no other server. No file is overwritten.")
    .argument("<dir>", "the project folder, which is created if need be")
    .addHelpText("after", "\nExample:\n  samovar init plant && samovar serve plant");
}
