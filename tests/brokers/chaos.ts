// `deno task chaos [NAME…]` kills the engine or the broker under load, and counts what went missing or came twice.
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../support/project.ts";
import { seeded } from "../support/seeded.ts";
import { type BrokerKind, numbered, projectFor, statusIs, type TestBroker } from "./broker.ts";

const BURST = 100;

export type Victim = "engine" | "broker";

export async function chaos(
  broker: TestBroker,
  kind: BrokerKind,
  { plan, seed = 1 }: { plan: Victim[]; seed?: number },
) {
  const { int } = seeded(seed), channel = await broker.channel();
  using project = projectFor(channel, {}, { retain: { rows: 50_000_000, time: "1d" } });
  let server = await project.serve(), sent = 0, loading = true;
  // A burst that the broker did not confirm is sent again, as any careful producer would.
  const load = (async () => {
    while (loading) {
      await channel.publish(numbered(sent, sent + BURST)).then(() => sent += BURST, () => sleep(200));
      await sleep(20);
    }
  })();
  try {
    for (const victim of plan) {
      const before = sent;
      await until("load", () => sent > before, 90_000);
      await sleep(int(0, 600));
      if (victim === "engine") {
        await server.kill();
        server = await project.serve({ settle: false });
      } else await broker.kill().then(() => broker.restart());
      await statusIs(server, "running");
    }
    loading = false;
    await load;
    const sql = `SELECT COUNT(DISTINCT n) FILTER (WHERE n < ${sent}), COUNT(*) - COUNT(DISTINCT ${
      kind.identity ?? "n"
    }) FROM readings`;
    let arrived = 0, repeated = 0;
    // For as long as a backlog is still coming in.
    for (let before = -1; arrived < sent && arrived > before;) {
      before = arrived;
      await until(
        "more messages",
        async () => ([[arrived, repeated]] = await server.rows(sql), arrived > before),
        90_000,
      )
        .catch(() => {});
    }
    return { sent, missing: sent - arrived, repeated };
  } finally {
    loading = false;
    await Promise.all([load, server.kill()]);
  }
}

if (import.meta.main) {
  const names = [...Deno.readDirSync(import.meta.dirname!)].flatMap(({ name }) =>
    /^(\w+)_kind\.ts$/.exec(name)?.[1] ?? []
  ).sort();
  const kills = Number(Deno.env.get("KILLS") ?? 50), seed = Number(Deno.env.get("SEED") ?? 1);
  let failed = false;
  for (const name of Deno.args.length ? Deno.args : names) {
    const kind: BrokerKind = (await import(`./${name}_kind.ts`)).kind, { int } = seeded(seed);
    if (!kind.available) throw new Error(`The broker for ${name} is not installed`);
    const plan = Array.from({ length: kills }, (): Victim => int(0, 4) || kind.builtIn ? "engine" : "broker");
    await using broker = await kind.start();
    const { sent, missing, repeated } = await chaos(broker, kind, { plan, seed });
    const ofBroker = plan.filter((victim) => victim === "broker").length;
    console.log(
      `${name}: ${
        kills - ofBroker
      } engine and ${ofBroker} broker kills, ${sent} sent, ${missing} missing, ${repeated} repeated`,
    );
    failed ||= missing > 0 || (!!kind.identity && repeated > 0);
  }
  Deno.exit(failed ? 1 : 0);
}
