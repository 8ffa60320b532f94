import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import type { Engine, TransformationDefinition } from "../../engine/definition.ts";
import { quoted, SamovarError } from "../../engine/errors.ts";
import type { JobDefinition } from "../../engine/jobs/definition.ts";
import { DefinitionProblems, problemsOf } from "../../engine/problems.ts";
import { type CompileOptions, compileTransformation, type Environment } from "../../engine/runner/compile.ts";
import type { CompiledTransformation } from "../../engine/step.ts";
import { DATA_FOLDER_VARIABLE } from "../../engine/variables.ts";
import { sparkConnection } from "../../spark/connection.ts";
import { CONNECTION_TYPES } from "../../steps/mod.ts";
import { STREAMING_CONNECTION_TYPES } from "../../streaming/mod.ts";
import type { Dashboard } from "../dashboards/dashboard_file.ts";
import { type LauncherOptions, ProjectLauncher } from "../launcher.ts";
import { type Definition, readDefinition } from "./definition_file.ts";
import { dataFolderOf, fileProblem, findDefinitionFiles, isKettle, readText, SETTINGS_FILE } from "./files.ts";
import { readKettleDefinition } from "./kettle_file.ts";
import { readBaseVariables } from "./properties.ts";
import { providedVariables } from "./provided.ts";
import { defaultSettings, readSettings, type Settings } from "./settings.ts";
import { onSpark } from "./spark.ts";
import { stepTypesOf } from "./step_types.ts";
import { parseYaml } from "./yaml_file.ts";

export { needsParent } from "../../steps/mod.ts";
export type { Definition };
export type { BrokerSettings, Settings } from "./settings.ts";

export const ALL_CONNECTION_TYPES = [...CONNECTION_TYPES, ...STREAMING_CONNECTION_TYPES, sparkConnection];

export interface ProjectOptions {
  /** From `--var`. They win over the project's own, and are never expanded. */
  readonly variables?: Readonly<Record<string, string>>;
  /** From `--data`. */
  readonly data?: string;
  /** A text that is read in place of a file, which need not exist. */
  readonly draft?: { readonly file: string; readonly text: string };
}

export interface ProjectCompileOptions
  extends Omit<CompileOptions, "parameters">, Pick<Environment, "offline" | "launcher">, LauncherOptions {
  /** In place of the definition's own. */
  readonly engine?: Engine;
}

/** A folder of definitions, as it was when opened. Reloading opens a new one. */
export class Project {
  readonly #transformations: TransformationDefinition[] = [];
  readonly #jobs: JobDefinition[] = [];
  readonly #dashboards: Dashboard[] = [];
  readonly #problems: SamovarError[] = [];
  readonly #files = new Map<string, Promise<Definition | Dashboard | undefined>>();
  #settings: Settings;
  #settingsProblems: SamovarError[] = [];
  #settingsRevision = "";
  #provided?: ReturnType<typeof providedVariables>;

  private constructor(readonly directory: string, readonly options: ProjectOptions) {
    this.#settings = defaultSettings(options.variables ?? {});
  }

  /**
   * Reads every definition in and below a folder. A bad file is listed in `problems`.
   * @throws SamovarError if there is no such folder.
   */
  static async open(directory: string, options: ProjectOptions = {}): Promise<Project> {
    const info = await Deno.stat(directory).catch(() => undefined);
    if (!info?.isDirectory) throw new SamovarError("not_found", `There is no folder ${quoted(directory, 1000)}`);
    const variables = { ...options.variables, [DATA_FOLDER_VARIABLE]: dataFolderOf(directory, options.data) };
    const project = new Project(resolve(directory), { ...options, variables });
    await project.#readSettings(variables);
    await project.#readDefinitions();
    return project;
  }

  /** The project of a file: the nearest folder at or above it with a `samovar.yaml`, else the file's own. */
  static around(file: string, options?: ProjectOptions): Promise<Project> {
    const own = dirname(resolve(file));
    for (let folder = own;; folder = dirname(folder)) {
      if (existsSync(join(folder, SETTINGS_FILE))) return Project.open(folder, options);
      if (folder === dirname(folder)) return Project.open(own, options);
    }
  }

  /** The same folder as it is now. */
  reopen(): Promise<Project> {
    return Project.open(this.directory, this.options);
  }

  /** Changes when the text of `samovar.yaml` does, or a variable in `kettle.properties`. */
  get settingsRevision(): string {
    return this.#settingsRevision;
  }

  /** The defaults, if `settingsBroken`. */
  get settings(): Settings {
    return this.#settings;
  }

  /** `samovar.yaml` cannot be used, so nothing compiles: its time zone or variables might change any result. */
  get settingsBroken(): boolean {
    return this.#settingsProblems.length > 0;
  }

  get transformations(): readonly TransformationDefinition[] {
    return this.#transformations;
  }

  get jobs(): readonly JobDefinition[] {
    return this.#jobs;
  }

  get dashboards(): readonly Dashboard[] {
    return this.#dashboards;
  }

  /** What is wrong with the files that could not be read. Problems within a step appear on compiling. */
  get problems(): readonly SamovarError[] {
    return this.#problems;
  }

  /**
   * The transformation or job in a file, which may lie outside the folder.
   * @throws SamovarError
   */
  async load(file: string): Promise<Definition> {
    const path = resolve(file);
    const definition = await this.#read(path);
    if (definition?.kind === "dashboard") throw fileProblem(path, "This is a dashboard, which cannot be run");
    if (definition) return definition;
    // A syntax error, which is passed over in another tool's file, is the better explanation.
    parseYaml(path, await this.#textOf(path));
    throw fileProblem(
      path,
      'This is not a transformation or a job: it has no "transformation: NAME" or "job: NAME" at its top level',
    );
  }

  /** @throws SamovarError */
  async loadTransformation(file: string): Promise<TransformationDefinition> {
    const definition = await this.load(file);
    if (definition.kind === "transformation") return definition;
    throw fileProblem(definition.file, "This is a job, where a transformation is needed");
  }

  /** @throws DefinitionProblems */
  async compile(
    definition: TransformationDefinition,
    parameters?: Readonly<Record<string, string | null>>,
    options: ProjectCompileOptions = {},
  ): Promise<CompiledTransformation> {
    if (this.settingsBroken) throw new DefinitionProblems(this.#settingsProblems);
    const { offline, planQuery, loaded, launcher = new ProjectLauncher(this, options) } = options;
    const { timeZone, variables: variable, connections } = this.#settings, { provides } = this;
    const load = (file: string): Promise<Definition> => this.load(file).then((child) => (loaded?.(child), child));
    const types = { stepTypes: stepTypesOf, connectionTypes: ALL_CONNECTION_TYPES };
    const environment = { ...types, timeZone, variable, connections, load, offline, planQuery, launcher, provides };
    const compiled = await compileTransformation(definition, environment, { ...options, parameters });
    return (options.engine ?? definition.engine) === "spark" ? await onSpark(compiled, this, offline) : compiled;
  }

  /** Whether a run above or before one of this file may give the variable, so that checking must allow for it. */
  readonly provides = (file: string, name: string): boolean =>
    (this.#provided ??= providedVariables([...this.#transformations, ...this.#jobs]))(file, name);

  #textOf(file: string): Promise<string> {
    const { draft } = this.options;
    return draft?.file === file ? Promise.resolve(draft.text) : readText(file);
  }

  #read(file: string): Promise<Definition | Dashboard | undefined> {
    const read = (text: string): ReturnType<typeof readDefinition> | Promise<Definition> =>
      isKettle(file) ? readKettleDefinition(file, text, this.directory) : readDefinition(file, text);
    if (!this.#files.has(file)) this.#files.set(file, this.#textOf(file).then(read));
    return this.#files.get(file)!;
  }

  async #readSettings(variables: Readonly<Record<string, string>>): Promise<void> {
    const file = join(this.directory, SETTINGS_FILE);
    const misnamed = join(this.directory, "samovar.yml");
    try {
      if (existsSync(misnamed)) {
        throw fileProblem(misnamed, `Settings are read from ${SETTINGS_FILE}; rename this file`);
      }
      const properties = await readBaseVariables(this.directory);
      const base = { PROJECT_HOME: this.directory.replaceAll("${", () => "$${"), ...properties };
      const stamp = Object.entries(properties).map((entry) => JSON.stringify(entry)).join("");
      this.#settings = defaultSettings(variables, base);
      this.#settingsRevision = stamp && hash("sha256", stamp);
      if (!existsSync(file) && this.options.draft?.file !== file) return;
      const text = await this.#textOf(file);
      this.#settingsRevision = hash("sha256", text + stamp);
      const { settings, problems } = readSettings(file, text, variables, ALL_CONNECTION_TYPES, base);
      this.#settings = settings;
      this.#problems.push(...problems);
    } catch (error) {
      this.#settingsProblems = problemsOf(error);
      this.#problems.push(...this.#settingsProblems);
    }
  }

  #addDashboard(dashboard: Dashboard): void {
    const { name } = dashboard.shown, twin = this.#dashboards.find(({ shown }) => shown.name === name);
    if (!twin) return void this.#dashboards.push(dashboard);
    const message = `There is already a dashboard ${quoted(name)}, in ${relative(this.directory, twin.file)}`;
    throw new SamovarError("invalid_definition", message, { place: dashboard.locate(["dashboard"]) });
  }

  async #readDefinitions(): Promise<void> {
    const files = new Set(await findDefinitionFiles(this.directory, this.#problems));
    if (this.options.draft) files.add(this.options.draft.file);
    for (const file of files) {
      if (file === join(this.directory, SETTINGS_FILE)) continue;
      try {
        const definition = await this.#read(file);
        if (definition?.kind === "job") this.#jobs.push(definition);
        else if (definition?.kind === "dashboard") this.#addDashboard(definition);
        else if (definition) this.#transformations.push(definition);
      } catch (error) {
        for (const problem of problemsOf(error)) this.#problems.push(problem);
      }
    }
  }
}
