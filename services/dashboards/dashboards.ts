import { Buffer } from "node:buffer";
import { hash } from "node:crypto";
import { relative, sep } from "node:path";
import { quoted, SamovarError } from "../../engine/errors.ts";
import { problemsOf } from "../../engine/problems.ts";
import { isRecord } from "../../engine/raw_options.ts";
import type {
  DashboardCheck,
  DashboardJson,
  DashboardSource,
  DashboardSummary,
  SaveDashboardRequest,
} from "../../wire/dashboards.ts";
import type { Caller } from "../api.ts";
import { fileProblem } from "../project/files.ts";
import type { Project } from "../project/project.ts";
import { parseYaml } from "../project/yaml_file.ts";
import { isAdmin } from "../tables.ts";
import { type Dashboard, dashboardOf, isDashboard } from "./dashboard_file.ts";
import { readyDashboards } from "./ready_dashboards.ts";

export const MAX_OWN_DASHBOARDS = 100;
const MAX_OWN_BYTES = 64 * 1024;

export interface OwnDashboard extends Omit<DashboardSummary, "own"> {
  readonly text: string;
  readonly reads: readonly string[];
}

/** Where users' own dashboards are kept. They go when their user does. */
export interface OwnStore {
  list(user: string): OwnDashboard[];
  put(user: string, dashboard: OwnDashboard): void;
  remove(user: string, name: string): void;
}

/** The dashboards of a project's files. A file that breaks keeps its last good version. */
export class ProjectDashboards {
  directory = "";
  all: readonly Dashboard[] = [];

  load({ directory, dashboards, problems }: Project): void {
    const kept = this.all.filter(({ file, shown }) =>
      problems.some(({ place }) => place?.file === file) && !dashboards.some((each) => each.shown.name === shown.name)
    );
    this.directory = directory;
    this.all = [...dashboards, ...kept].sort((a, b) => a.file < b.file ? -1 : 1);
  }
}

/** What one caller sees and may change. A dashboard grants nothing: its queries run with the viewer's own access. */
export class Dashboards {
  readonly #user: Caller;

  constructor(
    private readonly project: ProjectDashboards,
    private readonly store: OwnStore,
    private readonly caller: Caller,
  ) {
    this.#user = caller.scope?.owner ?? caller;
  }

  /** The project's come first, those nearest its top folder before the rest, and then the ready ones. */
  list(): DashboardSummary[] {
    const own = this.#own(),
      depth = (each: Dashboard): number =>
        this.project.all.includes(each) ? each.file.split(sep).length : Number.MAX_VALUE;
    const shared = this.#shared().filter(({ shown }) => !own.some(({ name }) => name === shown.name))
      .sort((a, b) => depth(a) - depth(b));
    return [
      ...shared.map(({ shown: { name, title, description } }) => ({ name, title, description, own: false })),
      ...own.map(({ name, title, description }) => ({ name, title, description, own: true })),
    ];
  }

  get(name: string): DashboardJson {
    const found = this.#named(name);
    if (!("shown" in found)) return { ...read(found.text).shown, own: true };
    const mayEdit = isAdmin(this.caller) && this.project.all.includes(found);
    const file = mayEdit ? relative(this.project.directory, found.file).replaceAll(sep, "/") : undefined;
    return { ...found.shown, own: false, file };
  }

  source(name: string): DashboardSource {
    return sourceOf(this.#named(name).text);
  }

  check(text: string): DashboardCheck {
    try {
      return { problems: [], dashboard: { ...read(text).shown, own: true } };
    } catch (error) {
      return {
        problems: problemsOf(error).map(({ code, message, place }) => (
          { code, message, line: place?.line, column: place?.column }
        )),
      };
    }
  }

  /** Saves one of the caller's own. */
  save(name: string, { text, revision }: SaveDashboardRequest): DashboardSource {
    const { shown: { title, description, reads, name: written }, access, locate } = read(text);
    if (written !== name) {
      const message = `This must be ${quoted(name)}, the name that it is saved under; to rename it, make a copy`;
      throw new SamovarError("invalid_definition", message, { place: locate(["dashboard"]) });
    }
    if (access.length > 0) {
      const message = 'Only you see a dashboard of your own, so it takes no "access"';
      throw new SamovarError("invalid_definition", message, { place: locate(["access"], { key: true }) });
    }
    const own = this.#own(), earlier = own.find((each) => each.name === name);
    if (revision === null && (earlier || this.#shared().some(({ shown }) => shown.name === name))) {
      throw new SamovarError("conflict", `There is already a dashboard ${quoted(name)}`);
    }
    if (revision !== null && (!earlier || sourceOf(earlier.text).revision !== revision)) {
      throw new SamovarError("conflict", `The dashboard ${quoted(name)} was changed or deleted since you opened it`);
    }
    if (!earlier && own.length >= MAX_OWN_DASHBOARDS) {
      throw new SamovarError("limit_exceeded", `A user may have at most ${MAX_OWN_DASHBOARDS} dashboards`);
    }
    this.store.put(this.#user.name, { name, title, description, reads, text });
    return sourceOf(text);
  }

  remove(name: string): void {
    if (!this.#own().some((each) => each.name === name)) {
      throw new SamovarError("not_found", `You have no dashboard ${quoted(name)} of your own`);
    }
    this.store.remove(this.#user.name, name);
  }

  #named(name: string): OwnDashboard | Dashboard {
    const found = this.#own().find((each) => each.name === name) ??
      this.#shared().find(({ shown }) => shown.name === name);
    if (!found) throw new SamovarError("not_found", `There is no dashboard ${quoted(name)}`);
    return found;
  }

  #own(): OwnDashboard[] {
    return this.store.list(this.#user.name).filter(({ reads }) => this.#inScope(reads));
  }

  #shared(): Dashboard[] {
    const { all } = this.project;
    const ready = readyDashboards().filter(({ shown }) => !all.some((each) => each.shown.name === shown.name));
    return [...all, ...ready].filter(({ access, shown }) =>
      (isAdmin(this.#user) || this.#user.roles.some((role) => access.includes(role))) && this.#inScope(shown.reads)
    );
  }

  /** A limited token sees only those whose every table it names. */
  #inScope(reads: readonly string[]): boolean {
    const names = this.caller.scope?.read.map((name) => name.toLowerCase());
    return !names || (reads.length > 0 && reads.every((name) => names.includes(name)));
  }
}

function sourceOf(text: string): DashboardSource {
  return { text, revision: hash("sha256", text).slice(0, 16) };
}

function read(text: string): Dashboard {
  const file = "dashboard";
  if (Buffer.byteLength(text) > MAX_OWN_BYTES) {
    throw fileProblem(file, `A dashboard may be at most ${MAX_OWN_BYTES / 1024} KiB here; a larger one needs a file`);
  }
  const { value, locate } = parseYaml(file, text);
  if (!isRecord(value) || !isDashboard(value)) throw fileProblem(file, 'A dashboard begins with "dashboard: NAME"');
  return dashboardOf(file, text, value, locate);
}
