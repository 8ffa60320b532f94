import type { Run } from "../engine/events.ts";
import type { MartDatabase } from "./tables.ts";

/** The `date_to` of a current version. It is a date so that BETWEEN finds that version. */
const END_OF_TIME = "2199-12-31T23:59:59.999Z";

/** Finds or adds the `dim_executor` version of each run. It remembers them, so it serves one transaction only. */
export class Executors {
  readonly #database: MartDatabase;
  readonly #known = new Map<string, { key: number; since: number; until: number }>();

  constructor(database: MartDatabase) {
    this.#database = database;
  }

  async keyOf(run: Run): Promise<number> {
    const id = `${run.kind}:${run.name}:${run.file}`;
    const name = `${run.revision}:${id}`;
    const known = this.#known.get(name);
    if (known && known.since <= run.startedAt && run.startedAt <= known.until) return known.key;

    // A run that began before its file changed, such as a long-lived parent, keeps the version that it began with.
    const version = await this.#database.selectFrom("dim_executor").select(["executor_tk", "date_to"])
      .where("executor_id", "=", id)
      .where("executor_revision", "=", run.revision)
      .where("date_to", ">=", new Date(run.startedAt).toISOString())
      .orderBy("version").limit(1).executeTakeFirst() ?? await this.#addVersion(id, run);
    this.#known.set(name, { key: version.executor_tk, since: run.startedAt, until: +new Date(version.date_to) });
    return version.executor_tk;
  }

  async #addVersion(id: string, run: Run): Promise<{ executor_tk: number; date_to: string }> {
    const previous = await this.#database.selectFrom("dim_executor").select(["executor_tk", "version", "date_from"])
      .where("executor_id", "=", id).orderBy("version", "desc").limit(1).executeTakeFirst();
    const from = new Date(Math.max(run.startedAt, previous ? +new Date(previous.date_from) : 0)).toISOString();
    if (previous) {
      await this.#database.updateTable("dim_executor").set({ date_to: from })
        .where("executor_tk", "=", previous.executor_tk).execute();
      this.#known.clear();
    }
    const version = (previous?.version ?? 0) + 1;
    return await this.#database.insertInto("dim_executor").values({
      version,
      date_from: from,
      date_to: END_OF_TIME,
      executor_id: id,
      executor_source: run.file,
      executor_type: run.kind,
      executor_name: run.name,
      executor_desc: run.description ?? null,
      executor_revision: run.revision,
      executor_version_label: `v${version}`,
      exec_enabled_table_logging: "Y",
      exec_enabled_detailed_logging: "N",
      exec_enabled_perf_logging: "N",
      exec_enabled_history_logging: "Y",
      last_updated_date: from,
      last_updated_user: run.user,
    }).returning(["executor_tk", "date_to"]).executeTakeFirstOrThrow();
  }
}
