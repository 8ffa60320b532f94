import type { Logging, Run } from "../engine/events.ts";
import { MAX_ERROR, MAX_NAME, storable } from "./facts.ts";
import { loggingOf } from "./run_tree.ts";
import { type MartDatabase, timestampOf } from "./tables.ts";

/** The `date_to` of a current version. It is a date so that BETWEEN finds that version. */
export const END_OF_TIME = "2199-12-31T23:59:59.999Z";

/** Finds or adds the `dim_executor` version of each run. It remembers them, so it serves one transaction only. */
export class Executors {
  readonly #known = new Map<string, { key: number; since: number; until: number }>();

  constructor(private readonly db: MartDatabase, private readonly defaults: Logging) {}

  async keyOf(run: Run): Promise<number> {
    const id = `${run.kind}:${storable(run.name, MAX_NAME)}:${run.file}`, name = `${run.revision}:${id}`;
    const known = this.#known.get(name);
    if (known && known.since <= run.startedAt && run.startedAt <= known.until) return known.key;

    const { steps, performance } = loggingOf(run, this.defaults);
    const traits = {
      executor_id: id,
      executor_revision: run.revision,
      exec_enabled_detailed_logging: steps ? "Y" : "N",
      exec_enabled_perf_logging: performance && run.kind !== "job" ? "Y" : "N",
    };
    // A run that began before its file changed, such as a long-lived parent, keeps the version that it began with.
    const find = this.db.selectFrom("dim_executor").select(["executor_tk", "date_to"]).where(({ and }) => and(traits))
      .where("date_to", ">=", timestampOf(run.startedAt)).orderBy("version").limit(1);
    let version = await find.executeTakeFirst();
    if (!version) {
      await this.#addVersion(run, traits);
      version = await find.executeTakeFirstOrThrow();
    }
    this.#known.set(name, { key: version.executor_tk, since: run.startedAt, until: +new Date(version.date_to) });
    return version.executor_tk;
  }

  async #addVersion(run: Run, traits: Traits): Promise<void> {
    const previous = await this.db.selectFrom("dim_executor").select(["executor_tk", "version", "date_from"])
      .where("executor_id", "=", traits.executor_id).orderBy("version", "desc").limit(1).executeTakeFirst();
    const from = timestampOf(Math.max(run.startedAt, previous ? +new Date(previous.date_from) : 0));
    if (previous) {
      await this.db.updateTable("dim_executor").set({ date_to: from })
        .where("executor_tk", "=", previous.executor_tk).execute();
      this.#known.clear();
    }
    const version = (previous?.version ?? 0) + 1;
    await this.db.insertInto("dim_executor").values({
      ...traits,
      version,
      date_from: from,
      date_to: END_OF_TIME,
      executor_source: run.file,
      executor_type: run.kind,
      executor_name: storable(run.name, MAX_NAME),
      executor_desc: run.description === undefined ? null : storable(run.description, MAX_ERROR),
      executor_version_label: `v${version}`,
      exec_enabled_table_logging: "Y",
      exec_enabled_history_logging: "Y",
      last_updated_date: from,
      last_updated_user: storable(run.user, MAX_NAME),
    }).execute();
  }
}

/** What tells one version from another. */
type Traits = Record<
  "executor_id" | "executor_revision" | "exec_enabled_detailed_logging" | "exec_enabled_perf_logging",
  string
>;
