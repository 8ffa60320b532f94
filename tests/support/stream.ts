import { rowsOf } from "../../engine/batch.ts";
import type { RunEvent } from "../../engine/events.ts";
import type { Intake } from "../../engine/endless_step.ts";
import { defineStep, type StepIo } from "../../engine/step.ts";
import { compileTransformation } from "../../engine/runner/compile.ts";
import { Instance } from "../../services/live/instance.ts";
import { ALL_STEP_TYPES } from "../../services/project/all_step_types.ts";
import { Project } from "../../services/project/project.ts";
import { serviceSpecsOf } from "../../services/service_spec.ts";
import {
  CONSUMER,
  consumerOptions,
  type Inbox,
  MESSAGE,
  prepareConsumer,
  RECEIVED_AT,
} from "../../streaming/intake/consumer.ts";
import { payloadColumn } from "../../streaming/intake/payloads.ts";
import { steadyClock } from "../../streaming/steady_clock.ts";
import { SqliteStore } from "../../streaming/store/sqlite_store.ts";
import type { Store, Write } from "../../streaming/store/store.ts";
import * as z from "zod";
import { queryOver, recorder } from "./feeds.ts";
import { ManualClock, settle } from "./manual_clock.ts";
import { tempProject, until } from "./project.ts";

export interface RigOptions {
  consumer?: object;
  /** The child's steps after parsing. `hook` is a step that calls the rig's `hook`. */
  steps?: object[];
  /** The parent's steps after the consumer. The service is of the last. */
  later?: { name: string }[];
  fields?: object;
  streaming?: object;
  spoolSize?: number;
}

/**
 * A stream on a real store and a manual clock, fed by the test itself. `crash` leaves the store as a kill would, and
 * `start` then goes on from there.
 */
export async function streamRig(first: RigOptions = {}, time = Date.UTC(2030, 0, 1)) {
  const folder = tempProject(), wall = new ManualClock(time), file = await SqliteStore.open(folder.path("streams.db"));
  const events: RunEvent[] = [];
  let inbox: Inbox, instance: Instance, clock = steadyClock(wall), cut = () => {}, writing = 0;
  const rig = {
    hook: (_: unknown[][]): unknown => {},
    diskError: undefined as string | undefined,
    shortage: undefined as string | undefined,
  };

  const stepTypes = () => [
    ...ALL_STEP_TYPES,
    defineStep({
      ...CONSUMER,
      type: "test-consumer",
      description: "",
      example: "",
      options: z.strictObject({ ...consumerOptions, partitioned: z.boolean().optional() }),
      prepare: (options, context) =>
        prepareConsumer(options, context, {
          fields: [MESSAGE, RECEIVED_AT],
          partitionFields: options.partitioned ? ["part"] : undefined,
          start: (given) => ({
            read: (signal) => ((inbox = given).subscribed(),
              new Promise((done) => signal.addEventListener("abort", () => done()))),
          }),
        }),
    }),
    defineStep({
      type: "hook",
      description: "",
      example: "",
      input: "required",
      options: z.strictObject({}),
      prepare: (_, { input }) => ({
        fields: input,
        async run(io: StepIo) {
          for await (const batch of io.input) await Promise.resolve(rig.hook(rowsOf(batch))).then(() => io.emit(batch));
        },
      }),
    }),
  ];

  async function start(
    { consumer, steps = [], later = [], fields = { n: "integer" }, streaming, spoolSize = 2 ** 30 }: RigOptions = first,
  ) {
    const child = [{ name: "in", type: "stream-input" }, { name: "json", type: "parse-json", fields }, ...steps];
    folder.write("child.yaml", { transformation: "child", steps: child });
    folder.write("s.yaml", {
      transformation: "s",
      steps: [{
        name: "in",
        type: "test-consumer",
        batch: { rows: 1000, duration: "10ms" },
        child: { file: "child.yaml", step: (child.at(-1) as { name: string }).name },
        ...consumer,
      }, ...later],
      services: [{ name: "s", step: later.at(-1)?.name ?? "in", streaming: streaming ?? {} }],
    });
    const project = await Project.open(folder.directory),
      definition = await project.loadTransformation(folder.path("s.yaml"));
    const variable = () => undefined, load = (path: string) => project.loadTransformation(path);
    const compiled = await compileTransformation(definition, {
      stepTypes,
      timeZone: "UTC",
      variable,
      connections: new Map(),
      load,
    });
    let alive = true;
    cut = () => alive = false;
    const tracked = <T>(work: Promise<T>) => (writing++, work.finally(() => writing--));
    const store: Store = {
      durable: true,
      get shortage() {
        return rig.shortage;
      },
      write: (writes: readonly Write[]) =>
        !alive
          ? new Promise(() => {})
          : rig.diskError
          ? Promise.reject(new Error(rig.diskError))
          : tracked(file.write(writes)),
      read: (...args) => tracked(file.read(...args)),
      index: (shelf) => tracked(file.index(shelf)),
      facts: (scope) => tracked(file.facts(scope)),
      scopes: (prefix) => file.scopes(prefix),
    };
    const own = clock = steadyClock({
      now: () => wall.now(),
      elapsed: () => wall.elapsed(),
      after: (ms, call) => wall.after(ms, () => alive && call()),
    });
    instance = await Instance.start(compiled, serviceSpecsOf(definition, variable), {
      clock: own,
      store,
      spoolSize,
      user: "test",
      log() {},
      listener: (event) => events.push(event),
      identityOf: (): Intake["identity"] => ({ id: "test", lasting: true }),
    });
    await instance.stream.started;
  }

  /** Waits until the disk and everything that it sets off are done. */
  async function quiet() {
    for (let calm = 0; calm < 3; calm = writing ? 0 : calm + 1) await settle();
  }

  const output = () => [...instance.outputs.values()][0];
  await start();
  return Object.assign(rig, {
    wall,
    file,
    events,
    start,
    quiet,
    output,
    instance: () => instance,
    inbox: () => inbox,
    state: () => instance.stream.state,
    /** The first column of every retained row. */
    numbers: () => output().log.retained().flatMap(rowsOf).map(([n]) => n),
    send(messages: unknown[], { mayWait = false } = {}) {
      const payloads = messages.map((each) =>
        each instanceof Uint8Array
          ? each
          : new TextEncoder().encode(typeof each === "string" ? each : JSON.stringify(each))
      );
      return inbox.accept({ length: messages.length, columns: [payloadColumn(payloads)] }, undefined, mayWait);
    },
    async advance(ms: number, step = 200) {
      await quiet();
      for (let left = ms; left > 0; left -= step) await wall.advance(Math.min(step, left)).then(quiet);
    },
    /** Keeps time moving until something holds. */
    until: (what: string, holds: () => unknown) =>
      until(what, async () => (await wall.advance(100), await quiet(), holds())),
    async watch(sql: string, window: unknown, after?: string) {
      const viewer = recorder(), { log, feeds } = output();
      feeds.watch(await queryOver(log, clock, sql, window, { eventTime: true }), viewer, { after });
      await quiet();
      return viewer;
    },
    async crash() {
      cut();
      await quiet();
    },
    async [Symbol.asyncDispose]() {
      cut();
      await file[Symbol.asyncDispose]();
      folder[Symbol.dispose]();
    },
  });
}
