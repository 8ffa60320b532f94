import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { describeError, quoted, SamovarError } from "../../engine/errors.ts";
import { concealed } from "../../engine/options.ts";
import { problemsOf } from "../../engine/problems.ts";
import type { Environment } from "../../engine/runner/compile.ts";
import { withoutSecrets } from "../../engine/secrets.ts";
import type {
  CheckFileResponse,
  Draft,
  FileJson,
  FileKind,
  FileProblemJson,
  FilesResponse,
  FileSummaryJson,
  PreviewResponse,
  SaveFileRequest,
  SaveFileResponse,
  StepJson,
  StepRequest,
} from "../../wire/files.ts";
import type { Caller } from "../api.ts";
import { LOOKS_LIKE_OURS } from "../project/definition_file.ts";
import { fileProblem, findDefinitionFiles, isKettle, readText, SETTINGS_FILE } from "../project/files.ts";
import { Project } from "../project/project.ts";
import { jobsOf } from "../runs/jobs.ts";
import { isAdmin } from "../tables.ts";
import { distinctProblems, type Unit, unitsOf } from "../units.ts";
import { type Located, locateFile, pathIn, writeAtomically } from "./folder.ts";
import { kettleOutline } from "./kettle_view.ts";
import { outlineOf } from "./outline.ts";
import { describeStep, type PreviewOptions, previewStep, type Target, targetOf } from "./preview.ts";
import { Secrets, secretVariablesInXml } from "./secrets.ts";

export interface ProjectFilesOptions extends Pick<Environment, "planQuery">, Omit<PreviewOptions, "user" | "signal"> {
  readonly dataDirectory: string;
  /** What the server has loaded. */
  loaded(): { project: Project; units: ReadonlyMap<string, Unit>; problems: readonly SamovarError[] };
  /** Resolves once the server has loaded the files as they are now. */
  reload(): Promise<void>;
}

interface Stored extends FileJson {
  readonly secrets: Secrets;
  readonly lineEnd: string;
}

/** A draft with its secrets back in it, and the project as it would be with it. */
interface Tried {
  readonly text: string;
  readonly project: Project;
}

/** Reads, checks and changes the project's files, for administrators. */
export type Files = Pick<ProjectFiles, keyof ProjectFiles>;

export class ProjectFiles {
  readonly #options: ProjectFilesOptions;
  /** Changes happen one at a time, so that of two from the same revision only one is taken. */
  #changing: Promise<unknown> = Promise.resolve();

  constructor(options: ProjectFilesOptions) {
    this.#options = options;
  }

  async list(caller: Caller): Promise<FilesResponse> {
    requireAdmin(caller);
    const { project, problems } = this.#options.loaded(), files: FileSummaryJson[] = [];
    const definitions = new Map([...project.transformations, ...project.jobs].map((each) => [each.file, each]));
    for (const file of await findDefinitionFiles(project.directory, [])) {
      const path = pathIn(project.directory, file), definition = definitions.get(file);
      if (!await this.#locate(path, caller).catch(() => undefined)) continue;
      const text = isKettle(path) ? "" : await readText(file).catch(() => ""), kind = kindOf(path, text);
      const own = problems.filter(({ place }) => place?.file === file);
      if (!kind && own.length === 0) continue;
      const services = definition?.kind === "transformation" ? definition.services.map(({ name }) => name) : [];
      files.push({ path, kind, name: definition?.name, services, problems: this.#shown(own, path, text) });
    }
    return { files };
  }

  async read(path: string, caller: Caller): Promise<FileJson> {
    const stored = await this.#stored(await this.#locate(path, caller));
    if (!stored) throw new SamovarError("not_found", `The project has no file ${quoted(path)}`);
    return { text: stored.text, revision: stored.revision };
  }

  /** Validates a draft without running or connecting to anything. */
  async check(draft: Draft, caller: Caller): Promise<CheckFileResponse> {
    const located = await this.#locate(draft.path, caller), stored = await this.#stored(located);
    let tried: Tried;
    try {
      tried = await this.#try(located, draft.text, stored);
    } catch (error) {
      return { problems: this.#shown(problemsOf(error), draft.path, "") };
    }
    const definition = await tried.project.load(located.file).catch(() => undefined);
    const outline = definition && await outlineOf(definition, tried.project);
    return { problems: await this.#problemsOf(located, tried), outline };
  }

  /** The XML itself is never shown, since its passwords are only obfuscated. */
  async viewKettle(path: string, caller: Caller): Promise<CheckFileResponse> {
    const { file, target } = await this.#locate(path, caller), { project, problems: all } = this.#options.loaded();
    if (!isKettle(path) || !existsSync(target)) {
      throw new SamovarError("not_found", `The project has no Kettle file ${quoted(path)}`);
    }
    const problems = this.#shown(all.filter(({ place }) => place?.file === file), path, "");
    return { problems, outline: await kettleOutline(file, project, problems) };
  }

  /** Refuses a text with problems of its own. Resolves once the server has loaded it. */
  save({ path, text, revision }: SaveFileRequest, caller: Caller): Promise<SaveFileResponse> {
    return this.#inTurn(async () => {
      const located = await this.#locate(path, caller), stored = await this.#unchanged(located, revision);
      const tried = await this.#try(located, text, stored), problems = await this.#problemsOf(located, tried);
      const own = problems.filter((problem) => problem.path === path);
      if (own.length > 0) {
        const lines = own.map(({ line, column, message }) => `${path}:${line}:${column}: ${message}`);
        const place = { line: own[0].line, column: own[0].column };
        throw new SamovarError("invalid_request", lines.join("\n"), { place });
      }
      const written = tried.text.replaceAll("\n", stored?.lineEnd ?? "\n");
      await writeAtomically(located, written, () => this.#unchanged(located, revision));
      const saved = await this.read(path, caller);
      await this.#options.reload();
      const late = this.#options.loaded().problems.filter(({ place }) => place?.file === located.file);
      return { ...saved, problems: [...this.#shown(late, path, tried.text), ...problems] };
    });
  }

  remove(path: string, revision: string, caller: Caller): Promise<void> {
    return this.#inTurn(async () => {
      const located = await this.#locate(path, caller);
      await this.#unchanged(located, revision);
      await Deno.remove(located.file).catch((error) => {
        throw new SamovarError("unavailable", `${quoted(path)} cannot be deleted: ${error.name}`, { cause: error });
      });
      await this.#options.reload();
    });
  }

  /** Looks at the step's sources, but reads no rows. */
  describeStep(request: StepRequest, caller: Caller): Promise<StepJson> {
    return this.#withStep(request, caller, describeStep);
  }

  preview(request: StepRequest, caller: Caller, signal: AbortSignal): Promise<PreviewResponse> {
    return this.#withStep(request, caller, async (target, hide) => {
      const preview = await previewStep(target, { ...this.#options, user: caller.name, signal });
      const rows = preview.rows.map((row) => row.map((cell) => typeof cell === "string" ? hide(cell) : cell));
      return { ...preview, rows, notes: preview.notes.map(hide) };
    });
  }

  async #withStep<Answer>(
    { path, text, step }: StepRequest,
    caller: Caller,
    use: (target: Target, hide: (text: string) => string) => Answer | Promise<Answer>,
  ): Promise<Answer> {
    const located = await this.#locate(path, caller);
    const tried = text === undefined
      ? { text: isKettle(path) ? "" : await readText(located.target), project: this.#options.loaded().project }
      : await this.#try(located, text, await this.#stored(located));
    const settings = await this.#locate(SETTINGS_FILE, caller).then((file) => this.#stored(file)).catch(() => {});
    const hide = hiding([...new Secrets(tried.text).values, ...settings?.secrets.values ?? []]);
    try {
      return await use(await targetOf(tried.project, located.file, step, this.#options.planQuery), hide);
    } catch (error) {
      const [{ code }] = problemsOf(error), isDraftsFault = code === "invalid_definition" || code === "run_failed";
      throw new SamovarError(isDraftsFault ? "invalid_request" : code, hide(this.#relative(describeError(error))));
    }
  }

  #inTurn<Result>(change: () => Promise<Result>): Promise<Result> {
    const result = this.#changing.then(change);
    this.#changing = result.catch(() => {});
    return result;
  }

  #locate(path: string, caller: Caller): Promise<Located> {
    requireAdmin(caller);
    return locateFile(this.#options.loaded().project.directory, this.#options.dataDirectory, path);
  }

  async #stored({ path, file, target }: Located): Promise<Stored | undefined> {
    if (isKettle(path)) {
      const advice = 'edit it in Spoon or Hop, or make YAML of it with "samovar convert"';
      throw new SamovarError("invalid_request", `${quoted(path)} is a Kettle file; ${advice}`);
    }
    if (!existsSync(target)) return undefined;
    const source = await readText(target).catch((error) => {
      throw new SamovarError("invalid_request", `${path}: ${error.message}`);
    });
    if (!kindOf(path, source) && !this.#options.loaded().problems.some(({ place }) => place?.file === file)) {
      throw new SamovarError("invalid_request", `${quoted(path)} is no transformation, job or dashboard`);
    }
    const secrets = new Secrets(
      withNewlines(source),
      path === SETTINGS_FILE ? await this.#secretVariables() : undefined,
    );
    // A hash of the secrets themselves would let them be guessed.
    const changedAt = secrets.values.length > 0 ? (await Deno.stat(target)).mtime?.getTime() : "";
    const text = secrets.hidden, revision = hash("sha256", `${changedAt}\n${text}`).slice(0, 32);
    return { text, revision, secrets, lineEnd: source.includes("\r\n") ? "\r\n" : "\n" };
  }

  async #secretVariables(): Promise<Set<string>> {
    const files = await findDefinitionFiles(this.#options.loaded().project.directory, []);
    const names = await Promise.all(files.map(async (file) => {
      const text = await readText(file).catch(() => "");
      return isKettle(file) ? secretVariablesInXml(text) : [...new Secrets(text).variables];
    }));
    return new Set(names.flat());
  }

  async #unchanged(located: Located, revision: string | null): Promise<Stored | undefined> {
    const stored = await this.#stored(located);
    if ((stored?.revision ?? null) === revision) return stored;
    const what = revision === null ? "exists already" : `was ${stored ? "changed" : "deleted"} since it was opened`;
    throw new SamovarError("conflict", `${quoted(located.path)} ${what}`);
  }

  async #try({ file }: Located, edited: string, stored?: Stored): Promise<Tried> {
    const text = (stored?.secrets ?? new Secrets("")).restore(withNewlines(edited));
    const { directory, options } = this.#options.loaded().project;
    return { text, project: await Project.open(directory, { ...options, draft: { file, text } }) };
  }

  async #problemsOf({ path, file }: Located, { text, project }: Tried): Promise<FileProblemJson[]> {
    const { units, problems: before } = this.#options.loaded(), known = new Set(before.map(describeError));
    const all = distinctProblems([...(await unitsOf(project, units)).problems, ...(await jobsOf(project)).problems]);
    const isOwn = ({ place }: SamovarError): boolean => place?.file === file;
    if (!kindOf(path, text) && !all.some(isOwn)) {
      all.push(fileProblem(file, 'A file needs "transformation: NAME", "job: NAME" or "dashboard: NAME" at its top'));
    }
    return this.#shown(all.filter((problem) => isOwn(problem) || !known.has(describeError(problem))), path, text);
  }

  #shown(problems: readonly SamovarError[], path: string, text: string): FileProblemJson[] {
    if (problems.length === 0) return [];
    const { directory } = this.#options.loaded().project, hide = hiding(new Secrets(text).values);
    return problems.map(({ message, place }) => ({
      path: place?.file ? pathIn(directory, place.file) : path,
      line: place?.line ?? 1,
      column: place?.column ?? 1,
      message: hide(this.#relative(message)),
    }));
  }

  #relative(message: string): string {
    return message.replaceAll(`${this.#options.loaded().project.directory}/`, "");
  }
}

function hiding(secrets: readonly string[]): (text: string) => string {
  return (text) => secrets.reduce(concealed, withoutSecrets(text));
}

function withNewlines(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}

function kindOf(path: string, text: string): FileKind | undefined {
  if (isKettle(path)) return /\.(kjb|hwf)$/i.test(path) ? "job" : "transformation";
  return path === SETTINGS_FILE ? "settings" : LOOKS_LIKE_OURS.exec(text)?.[2] as FileKind | undefined;
}

function requireAdmin(caller: Caller): void {
  if (!isAdmin(caller)) throw new SamovarError("forbidden", "The project's files need the role admin");
}
